import { api, type Schemas } from "@/api/client";
import { changeEvaluation, type EvaluationChanges, type RunSummary, type Selection } from "../queries";

/** How a run is estimated and started. A catalog's set has its own, as it has no evaluation until it runs. */
export type Launcher = {
  key: string;
  /** Its runs boot a project's sandbox, and start that one's browser. */
  boots?: boolean;
  estimate: (selection: Selection, signal?: AbortSignal) => Promise<Schemas["EstimateReply"]>;
  keep: (changes: EvaluationChanges) => Promise<unknown>;
  /** `confirm` agrees to a project's first boot. */
  start: (selection: Selection, confirm: boolean) => Promise<{ run: RunSummary }>;
};

export function launcherOf(evaluation_id: string): Launcher {
  const path = { evaluation_id };
  return {
    key: evaluation_id,
    estimate: (body, signal) => api.post("/api/evaluations/{evaluation_id}/estimate", { path, body, signal }),
    keep: (changes) => changeEvaluation(evaluation_id, changes),
    start: (body) => api.post("/api/evaluations/{evaluation_id}/run", { path, body }),
  };
}
