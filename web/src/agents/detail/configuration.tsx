import { useCan } from "@/api/console";
import { ToolPicker } from "@/tools/picker/tool-picker";
import { Badge } from "@/ui/badge";
import { Callout } from "@/ui/callout";
import { Section } from "@/ui/page";
import { AboutFields } from "../edit/about";
import { CheckpointsSection } from "../edit/checkpoints";
import { type Editor, toolsOf } from "../edit/form";
import { ActionsSection, InstructionsField } from "../edit/instructions";
import { FormatSection, LimitsSection, ModelChoice, SettingsFields } from "../edit/model";
import type { Agent } from "../queries";

type Props = { agent: Agent; editor: Editor };

export function InstructionsTab({ agent, editor }: Props) {
  return (
    <>
      <ReadOnlyNotice agent={agent} />
      <div className="space-y-3">
        <AboutFields {...editor} />
        <InstructionsField {...editor} />
      </div>
      <ActionsSection {...editor} />
    </>
  );
}

export function ModelTab({ agent, editor }: Props) {
  const known = agent.status !== "observed" && agent.declared_as !== "callable";
  return (
    <>
      <ReadOnlyNotice agent={agent} />
      <Section title="Model">
        {agent.declared_as === "callable" ? (
          <p className="text-muted">Its function decides which model to call, if any.</p>
        ) : (
          <ModelChoice {...editor} />
        )}
        {known && <SettingsFields {...editor} />}
      </Section>
      {known && <FormatSection {...editor} />}
      {agent.status !== "observed" && <LimitsSection {...editor} />}
    </>
  );
}

export function ToolsTab({ agent, editor }: Props) {
  return (
    <>
      <ReadOnlyNotice agent={agent} />
      {agent.status === "observed" ? (
        <Section title="Tools" description={`Its traces name ${agent.tools.length ? "these" : "none"} so far.`}>
          <div className="flex flex-wrap gap-1.5">
            {agent.tools.map((name) => (
              <Badge key={name}>{name}</Badge>
            ))}
          </div>
        </Section>
      ) : (
        <Section title="Tools" description="What the model may call. A call that needs approval waits for a person.">
          <fieldset disabled={editor.locked("approval_required_tools")} className="min-w-0">
            <ToolPicker
              agentId={agent.id}
              value={toolsOf(editor.form)}
              onChange={editor.edit}
              toolsLocked={agent.declared_as !== null}
            />
          </fieldset>
        </Section>
      )}
      <CheckpointsSection {...editor} />
    </>
  );
}

function ReadOnlyNotice({ agent }: { agent: Agent }) {
  if (!useCan("edit_agents")) {
    return (
      <Callout tone="neutral" title="You may read this agent, but not change it">
        <p>
          Ask whoever runs this console for the <code>edit_agents</code> permission.
        </p>
      </Callout>
    );
  }
  if (agent.status === "observed") {
    return (
      <Callout tone="neutral" title="This agent runs elsewhere, and this is what its traces show">
        <p>Only its name and description can change here. Make a runnable copy to edit the rest and try it.</p>
      </Callout>
    );
  }
  return (
    agent.declared_as && (
      <Callout tone="neutral" title="This agent is declared in code">
        <p>
          Change it in its <code>add_agent</code> call, or duplicate it to edit a copy. Here you can archive it, choose
          its icon, and add approvals.
          {agent.declared_as === "pydantic_ai" && " Instructions that it works out for each run are not shown."}
        </p>
      </Callout>
    )
  );
}
