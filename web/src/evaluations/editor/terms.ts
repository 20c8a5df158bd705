import type { Schemas } from "@/api/client";
import type { EvaluationRow } from "../queries";

export type Criterion = Schemas["Criterion-Output"];

/** How an evaluation is run and scored, as its forms hold it. A blank number is null. */
export type Terms = Pick<
  EvaluationRow,
  | "judge_kind"
  | "judge_model"
  | "threshold"
  | "criteria"
  | "compare_models"
  | "live_tools"
  | "stubbed_tools"
  | "max_cost"
> & { trials: number | null; sample_size: number | null };

export type TermsEditor = { terms: Terms; edit: (changes: Partial<Terms>) => void };

/** What is left blank is left out, or null where that clears it. */
export const fieldsOf = <T extends Partial<Terms>>({ trials, sample_size, ...rest }: T) => ({
  ...rest,
  trials: trials ?? undefined,
  sample_size: sample_size ?? undefined,
});

export const numberIn = ({ value }: HTMLInputElement): number | null => (value === "" ? null : Number(value));
