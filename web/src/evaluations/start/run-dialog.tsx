import { Link } from "@tanstack/react-router";
import { Play } from "lucide-react";
import { useState } from "react";
import { inPlainWords } from "@/agents/edit/unsaved";
import { ApiError } from "@/api/client";
import { plural } from "@/lib/format";
import { AGAINST_LABEL, SandboxOptions, useSandboxChoices } from "@/sandboxes/against";
import { Callout } from "@/ui/callout";
import { Dialog } from "@/ui/dialog";
import { CheckField, Form, FormError, SelectField, Submit } from "@/ui/field";
import { CapField, TrialsField } from "../editor/limits";
import { ModelChips } from "../editor/model-chips";
import { fieldsOf, type Terms } from "../editor/terms";
import { type Outline, type RunSummary, type Selection, useEvaluationMutation } from "../queries";
import { isRefused, useRunEstimate } from "./estimate";
import type { Launcher } from "./launcher";
import { RunPreview } from "./preview";

type Props = {
  evaluation: Outline;
  launcher: Launcher;
  selection?: Selection;
  onClose: () => void;
  onStarted: (run: RunSummary) => void;
};

export function RunDialog(props: Props) {
  const { evaluation, selection = {}, onClose } = props;
  return (
    <Dialog
      layout="wide"
      title={`Run ${evaluation.name}`}
      description={`${scopeOf(evaluation, selection)}, on ${evaluation.agent.name}.`}
      onClose={onClose}
    >
      <RunForm {...props} />
    </Dialog>
  );
}

function scopeOf({ kind, sample_size }: Outline, { group, keys = [], scenario_ids = [] }: Selection): string {
  if (kind === "sampling") return `The newest ${plural(sample_size, "generation")}`;
  const chosen = keys.length + scenario_ids.length;
  if (chosen) return chosen === 1 && keys[0] ? `The scenario ${keys[0]}` : plural(chosen, "chosen scenario");
  return group ? `The group ${group}` : "Every enabled scenario";
}

function RunForm({ evaluation, launcher, selection = {}, onClose, onStarted }: Props) {
  const [edits, setEdits] = useState<Partial<Terms>>({});
  const [keep, setKeep] = useState(false);
  const [sandbox_id, setSandboxId] = useState(selection.sandbox_id ?? null);
  const sandboxes = useSandboxChoices(sandbox_id);
  const [browser, setBrowser] = useState(selection.browser ?? null);
  const start = useEvaluationMutation(async ({ confirm, ...asked }: Selection & { confirm: boolean }) => {
    if (keep) await launcher.keep(fieldsOf(edits));
    return (await launcher.start(asked, confirm)).run;
  });

  const terms: Terms = {
    ...evaluation,
    compare_models: selection.models?.length ? selection.models : evaluation.compare_models,
    trials: selection.trials ?? evaluation.trials,
    max_cost: selection.max_cost ?? evaluation.max_cost,
    live_tools: selection.live_tools ?? evaluation.live_tools,
    stubbed_tools: selection.stubbed_tools ?? evaluation.stubbed_tools,
    ...edits,
  };
  const editor = { terms, edit: (more: Partial<Terms>) => setEdits((now) => ({ ...now, ...more })) };
  const { compare_models: models, trials, max_cost, live_tools, stubbed_tools } = terms;
  const asked = { ...selection, models, trials, max_cost, live_tools, stubbed_tools, sandbox_id, browser };
  const estimating = useRunEstimate(launcher, asked);
  const sampling = evaluation.kind === "sampling";
  const project = estimating.estimate?.project;
  const hasOwnSandbox = launcher.boots || (project && project.agent_id === evaluation.agent_id);
  const asksFirst = start.error instanceof ApiError && start.error.body.code === "confirmation_required";

  function started(run: RunSummary) {
    onClose();
    onStarted(run);
  }

  return (
    <Form onSubmit={() => start.mutate({ ...asked, confirm: asksFirst }, { onSuccess: started })}>
      <ModelChips
        agentId={evaluation.agent_id}
        replayed={!sampling}
        value={models}
        placeholder={keep ? undefined : evaluation.compare_models.join(", ") || undefined}
        onChange={(compare_models) => editor.edit({ compare_models })}
      />
      {!sampling && !launcher.boots && sandboxes.length > 0 && (
        <SelectField
          label={AGAINST_LABEL}
          value={sandbox_id ?? ""}
          onChange={({ target }) => setSandboxId(target.value || null)}
        >
          <SandboxOptions choices={sandboxes} otherwise={hasOwnSandbox ? "Its project’s" : undefined} />
        </SelectField>
      )}
      <div className="grid gap-3 sm:grid-cols-2">
        {!sampling && <TrialsField {...editor} />}
        <CapField {...editor} otherwise={estimating.estimate?.max_cost} />
      </div>
      {(launcher.boots || project) && (
        <CheckField checked={browser ?? !!launcher.boots} onChange={({ target }) => setBrowser(target.checked)}>
          Give each replay a browser on the app
        </CheckField>
      )}
      <RunPreview sampling={sampling} {...estimating} {...editor} />
      {project && hasOwnSandbox && !launcher.boots && isRefused(estimating) && (
        <Link
          to="/projects/$projectId"
          params={{ projectId: project.id }}
          search={{ tab: "evaluation" }}
          className="link block"
        >
          Open the project {project.name}
        </Link>
      )}
      {asksFirst && (
        <Callout tone="warning" title={start.error?.message}>
          It is asked only before the first boot.
        </Callout>
      )}
      {start.error && !asksFirst && <FormError error={inPlainWords(start.error)} />}
      <Submit
        icon={Play}
        disabled={isRefused(estimating) || start.isPending}
        onCancel={onClose}
        aside={
          Object.keys(edits).length > 0 && (
            <CheckField checked={keep} onChange={(event) => setKeep(event.target.checked)}>
              Keep for later runs
            </CheckField>
          )
        }
      >
        {asksFirst ? "Boot it and run" : "Start run"}
      </Submit>
    </Form>
  );
}
