import { Field } from "@/ui/field";
import { numberIn, type TermsEditor } from "./terms";

export function TrialsField({ terms, edit }: TermsEditor) {
  return (
    <Field
      label="Trials"
      hint="Replays of each scenario on each model. More than one shows what is flaky."
      type="number"
      required
      min={1}
      max={50}
      value={terms.trials ?? ""}
      onChange={(event) => edit({ trials: numberIn(event.target) })}
    />
  );
}

export function SampleSizeField({ terms, edit }: TermsEditor) {
  return (
    <Field
      label="Sample size"
      hint="How many of the agent’s newest generations to score."
      type="number"
      required
      min={1}
      max={100}
      value={terms.sample_size ?? ""}
      onChange={(event) => edit({ sample_size: numberIn(event.target) })}
    />
  );
}

/** `otherwise` is the cap that holds while the field is blank. */
export function CapField({ terms, edit, otherwise }: TermsEditor & { otherwise?: number }) {
  return (
    <Field
      label="Spending cap ($)"
      hint="A run stops once it has spent this, and keeps the results so far."
      type="number"
      min={0.000001}
      max={100_000}
      step="any"
      placeholder={String(otherwise ?? "The console’s default")}
      value={terms.max_cost ?? ""}
      onChange={(event) => edit({ max_cost: numberIn(event.target) })}
    />
  );
}
