import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useRouter } from "@tanstack/react-router";
import { Lightbulb, Lock } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "@/api/client";
import { useCan } from "@/api/console";
import { useHotkeys } from "@/lib/hotkeys";
import { useUrlState } from "@/lib/search";
import { isUsable, modelsQuery, providersQuery } from "@/settings/providers/queries";
import { ToolPicker } from "@/tools/picker/tool-picker";
import { Button, buttonStyle } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Column, Page, Section } from "@/ui/page";
import { EmptyState, Loaded } from "@/ui/states";
import { AboutFields } from "../edit/about";
import { CheckpointsSection } from "../edit/checkpoints";
import { type Editor, type Edits, fieldsOf, formOf, realEdits, toolsOf } from "../edit/form";
import { ActionsSection, InstructionsField } from "../edit/instructions";
import { ModelChoice, SettingsFields } from "../edit/model";
import { LeaveGuard, SaveBar } from "../edit/unsaved";
import { AgentsCrumb } from "../identity";
import { presetsQuery, type Template, templatesQuery, useCreateAgent } from "../queries";
import { Templates } from "./templates";

declare module "@tanstack/react-router" {
  interface HistoryState {
    /** What the builder starts from, in place of a template. */
    agentDraft?: Schemas["AgentDraft"];
  }
}

export default function NewAgentPage() {
  const templates = useQuery(templatesQuery);
  return (
    <Page title="New agent" before={<AgentsCrumb />}>
      {useCan("edit_agents") ? (
        <Loaded query={templates}>{(found) => <Builder templates={found} />}</Loaded>
      ) : (
        <EmptyState
          icon={Lock}
          title="You may not create agents"
          description="Ask whoever runs this console for the edit_agents permission."
        />
      )}
    </Page>
  );
}

function Builder({ templates }: { templates: Template[] }) {
  const [search, update] = useUrlState();
  const navigate = useNavigate();
  const creation = useCreateAgent();
  const [draft] = useState(useRouter().state.location.state.agentDraft);
  // It starts on a provider that has credentials, so that its first run works.
  const provider = useQuery(providersQuery()).data?.provider_keys.find(isUsable)?.provider;
  const model = useQuery({ ...modelsQuery(provider ?? ""), enabled: Boolean(provider) }).data?.models[0];
  const template = templates.find((each) => each.slug === search.template);
  // Edits lie over the template, so choosing another one keeps what was typed.
  const [edits, setEdits] = useState<Edits>({});
  const start = formOf({ ...template, ...(provider && model ? { provider, model } : {}), ...draft });
  const form = { ...start, ...edits };
  const editor: Editor = {
    form,
    edit: (more) => setEdits((now) => ({ ...now, ...more })),
    locked: () => false,
  };

  function create() {
    if (creation.isPending) return;
    creation.mutate(
      { template: template?.slug, fields: () => ({ ...fieldsOf(form), name: form.name }) },
      {
        onSuccess: ({ agent }) =>
          navigate({ to: "/agents/$agentId", params: { agentId: agent.id }, replace: true, ignoreBlocker: true }),
      },
    );
  }
  useHotkeys({ "mod+Enter": create });

  return (
    <>
      <Column>
        {draft ? (
          <Callout tone="accent" title="Drafted by Ask Pilothouse, and not saved">
            <p>A model wrote this. Read its instructions and check its tools before you create it.</p>
          </Callout>
        ) : (
          <Section title="Start from" description="A template fills in the fields below that you have not changed.">
            <Templates
              templates={templates}
              chosen={template?.slug}
              onChoose={(slug) => update({ template: slug }, { replace: true })}
            />
          </Section>
        )}
        <Section title="What it does">
          <AboutFields {...editor} />
          <InstructionsField {...editor} />
          <Suggestion {...editor} />
        </Section>
        <ActionsSection {...editor} />
        <Section title="Model" description="Its response format and limits can be set once it exists.">
          <ModelChoice {...editor} />
          <SettingsFields {...editor} />
        </Section>
        <Section title="Tools">
          <ToolPicker value={toolsOf(form)} onChange={editor.edit} />
        </Section>
        <CheckpointsSection {...editor} />
      </Column>
      <SaveBar note="It starts as a draft, which you can run and change." error={creation.error}>
        <Link to="/agents" activeOptions={{ exact: true }} className={buttonStyle()}>
          Cancel
        </Link>
        <Button variant="primary" disabled={creation.isPending} onClick={create}>
          Create agent
        </Button>
      </SaveBar>
      <LeaveGuard when={Object.keys(realEdits(edits, start)).length > 0} />
    </>
  );
}

function Suggestion({ form, edit }: Editor) {
  const preset = useQuery(presetsQuery).data?.find((each) => each.id === form.preset_type);
  if (!preset || form.instructions) return null;
  const tools = [...new Set([...form.tools, ...preset.suggested_tools])];
  return (
    <Button icon={Lightbulb} onClick={() => edit({ instructions: preset.suggested_instructions, tools })}>
      Suggest instructions and tools for {preset.name}
    </Button>
  );
}
