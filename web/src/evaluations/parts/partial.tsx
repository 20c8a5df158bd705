import { formatCount, plural } from "@/lib/format";
import { Badge } from "@/ui/badge";
import type { EvaluationRow, RunSummary } from "../queries";

/** Whether it was started on chosen scenarios, and not on every enabled one. */
export const isNarrowed = ({ selection: { group, keys, scenario_ids } }: RunSummary): boolean =>
  Boolean(group || keys || scenario_ids);

/** `1 of 10 scenarios`. Empty for a run of the whole evaluation. */
export function coverageOf({ scenario_count, compare_models }: EvaluationRow, run: RunSummary): string {
  const models = run.terms.candidates.length;
  const parts = [
    isNarrowed(run) &&
      run.scenario_count < scenario_count &&
      `${formatCount(run.scenario_count)} of ${plural(scenario_count, "scenario")}`,
    run.selection.models && models < compare_models.length && `${models} of ${compare_models.length} models`,
  ];
  return parts.filter(Boolean).join(", ");
}

export function PartialBadge({ evaluation, run }: { evaluation: EvaluationRow; run: RunSummary }) {
  const coverage = coverageOf(evaluation, run);
  if (!coverage) return null;
  return (
    <Badge tone="warning" title="Its figures say nothing of the rest. Run the whole evaluation to count them.">
      Partial run: {coverage}
    </Badge>
  );
}
