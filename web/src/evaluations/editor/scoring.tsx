import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { modelsQuery } from "@/settings/providers/queries";
import { Combobox } from "@/ui/combobox";
import { Field } from "@/ui/field";
import { Segmented } from "@/ui/segmented";
import { useProviderLabel } from "./catalog";
import { CriteriaEditor } from "./criteria";
import { credentialsQuery } from "./queries";
import { type Criterion, numberIn, type TermsEditor } from "./terms";

const JUDGES = [
  { value: "rules", label: "Rules", hint: "Scored by the criteria alone. No model judges, so scoring is free." },
  { value: "llm", label: "A model", hint: "A model also grades each answer, and suggests what to change." },
  {
    value: "judge_defined",
    label: "A model, own criteria",
    hint: "The model writes 3 to 6 criteria from the agent’s instructions and recent runs, and grades by them.",
  },
] as const;

const SCENARIO_PASSES =
  "From 0 to 1. A scenario passes when it meets its expectations and its mean score reaches this.";
const SAMPLE_PASSES = "From 0 to 1. A generation passes when every criterion’s score reaches this.";
const NOT_WRITTEN_YET = "The judge writes them on the first run, and they are saved here.";

const asksJudge = (criteria: Criterion[]) => criteria.some(({ type }) => type === "llm_judge");

export function ScoringFields({
  agentId,
  sampling,
  terms,
  edit,
}: TermsEditor & { agentId: string; sampling: boolean }) {
  const { judge_kind, criteria } = terms;
  function change(changed: Criterion[]) {
    const needsJudge = judge_kind === "rules" && asksJudge(changed) && !asksJudge(criteria);
    edit(needsJudge ? { criteria: changed, judge_kind: "llm" } : { criteria: changed });
  }
  return (
    <div className="space-y-4">
      <div className="space-y-1">
        <p className="text-sm font-medium text-soft">Judge</p>
        <Segmented label="Judge" value={judge_kind} options={JUDGES} onChange={(kind) => edit({ judge_kind: kind })} />
        <p className="text-sm text-muted">{JUDGES.find(({ value }) => value === judge_kind)?.hint}</p>
      </div>
      {judge_kind !== "rules" && (
        <JudgeModel agentId={agentId} value={terms.judge_model} onChange={(judge_model) => edit({ judge_model })} />
      )}
      <CriteriaEditor
        value={criteria}
        onChange={change}
        sampling={sampling}
        judged={judge_kind !== "rules"}
        empty={judge_kind === "judge_defined" ? NOT_WRITTEN_YET : undefined}
      />
      <Field
        label="Pass mark"
        hint={sampling ? SAMPLE_PASSES : SCENARIO_PASSES}
        type="number"
        min={0}
        max={1}
        step="any"
        placeholder="0.7"
        value={terms.threshold ?? ""}
        onChange={(event) => edit({ threshold: numberIn(event.target) })}
      />
    </div>
  );
}

type JudgeProps = { agentId: string; value: string | null; onChange: (model: string | null) => void };

export function JudgeModel({ agentId, value, onChange }: JudgeProps) {
  const credentials = useQuery(credentialsQuery(agentId)).data;
  const provider = credentials?.judge_provider;
  const models = useQuery({ ...modelsQuery(provider ?? ""), enabled: Boolean(provider) }).data?.models ?? [];
  const labelOf = useProviderLabel();
  const hint = provider ? (
    `The judge runs on ${labelOf(provider)}.`
  ) : (
    <>
      <span className="text-warning">
        {credentials?.judge_provider_error
          ? "The credentials for the judge could not be read."
          : "No provider has credentials for a judge yet."}
      </span>{" "}
      {/* In a tab of its own, so that the form around this keeps what was typed. */}
      <Link to="/settings/providers" target="_blank" className="link">
        Open Providers
      </Link>
    </>
  );
  return (
    <Combobox
      label="Judge model"
      hint={credentials && hint}
      placeholder="The provider’s default"
      text={value ?? ""}
      suggestions={models.map((name) => ({ name }))}
      onType={(text) => onChange(text || null)}
      onChoose={(name) => name !== (value ?? "") && onChange(name)}
    />
  );
}
