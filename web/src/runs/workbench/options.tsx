import { Cpu } from "lucide-react";
import { useState } from "react";
import type { Agent } from "@/agents/queries";
import { useUrlState } from "@/lib/search";
import { AGAINST_LABEL, SandboxOptions, useSandboxChoices } from "@/sandboxes/against";
import { type ModelChoice, ModelPicker } from "@/settings/providers/model-picker";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { Actions, Select } from "@/ui/field";

const DEFAULT_ACTION = "ask";

export type Options = ReturnType<typeof useOptions>;

/** What the next run executes under. A conversation starts on the action that it was made for. */
export function useOptions(agent: Agent, conversationAction: string | null | undefined) {
  const [{ action: chosen, provider, model, sandbox }] = useUrlState();
  const named = agent.action_prompts.find(({ name }) => name === (chosen ?? conversationAction));
  return {
    action: named?.name ?? DEFAULT_ACTION,
    instructions: [agent.instructions, named?.prompt].filter(Boolean).join("\n\n"),
    override: model ? { provider: provider ?? agent.provider, model } : undefined,
    sandboxId: sandbox,
  };
}

export function OptionControls({ agent, options }: { agent: Agent; options: Options }) {
  const { action, override, sandboxId } = options;
  const sandboxes = useSandboxChoices(sandboxId);
  const [, update] = useUrlState();
  const [choosing, setChoosing] = useState(false);
  function choose(choice?: ModelChoice) {
    const own = choice?.provider === agent.provider && choice.model === agent.model;
    update({ provider: undefined, model: undefined, ...(own ? {} : choice) }, { replace: true });
    setChoosing(false);
  }
  return (
    <>
      {agent.action_prompts.length > 0 && (
        <Select
          label="Action"
          title="The action: its prompt follows the instructions"
          value={action}
          onChange={({ target }) => update({ action: target.value }, { replace: true })}
        >
          {[DEFAULT_ACTION, ...agent.action_prompts.map(({ name }) => name)].map((name) => (
            <option key={name}>{name}</option>
          ))}
        </Select>
      )}
      {agent.declared_as !== "callable" && (
        <Button
          variant="ghost"
          icon={Cpu}
          aria-pressed={override !== undefined}
          title="Try another model, without changing the agent"
          onClick={() => setChoosing(true)}
        >
          <span className="sr-only">Model: </span>
          <span className="max-w-24 truncate sm:max-w-56">{override?.model ?? agent.model}</span>
        </Button>
      )}
      {agent.declared_as !== "callable" && sandboxes.length > 0 && (
        <Select
          label={AGAINST_LABEL}
          title="Give the next runs a sandbox’s tools, without changing the agent"
          value={sandboxId ?? ""}
          onChange={({ target }) => update({ sandbox: target.value || undefined }, { replace: true })}
        >
          <SandboxOptions choices={sandboxes} />
        </Select>
      )}
      {choosing && <Override agent={agent} override={override} onChoose={choose} onClose={() => setChoosing(false)} />}
    </>
  );
}

type OverrideProps = {
  agent: Agent;
  override?: ModelChoice;
  onChoose: (choice?: ModelChoice) => void;
  onClose: () => void;
};

function Override({ agent, override, onChoose, onClose }: OverrideProps) {
  const [choice, setChoice] = useState(override ?? { provider: agent.provider, model: agent.model });
  return (
    <Dialog
      title="Try another model"
      description={`Runs from this page use it. The agent itself stays on ${agent.model}.`}
      onClose={onClose}
    >
      <ModelPicker value={choice} onChange={setChoice} />
      <Actions>
        {override ? (
          <Button onClick={() => onChoose()}>Use the agent’s own</Button>
        ) : (
          <Button onClick={onClose}>Cancel</Button>
        )}
        <Button variant="primary" disabled={!choice.model.trim()} onClick={() => onChoose(choice)}>
          Use this model
        </Button>
      </Actions>
    </Dialog>
  );
}
