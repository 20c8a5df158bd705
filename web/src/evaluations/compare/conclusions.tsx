import { ArrowRight, Equal, TrendingDown, TrendingUp } from "lucide-react";
import type { Schemas } from "@/api/client";
import { formatCount } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { Callout } from "@/ui/callout";
import { Card } from "@/ui/page";
import { formatWholePercent } from "../parts/format";
import { Part } from "../suite/frame";

const CONCLUSIONS = {
  better: { tone: "success", icon: TrendingUp, label: "Better" },
  worse: { tone: "danger", icon: TrendingDown, label: "Worse" },
  no_clear_change: { tone: "neutral", icon: Equal, label: "No clear change" },
} as const;

/** Whether each model's change is more than luck. */
export function Conclusions({ comparison }: { comparison: Schemas["RunComparison"] }) {
  const { base, run, fixed, regressed, still_failing, still_passing } = comparison;
  const tests = Object.entries(comparison.tests);
  const counts = [
    `${formatCount(fixed.length)} fixed`,
    `${formatCount(regressed.length)} regressed`,
    `${formatCount(still_failing.length)} still failing`,
    `${formatCount(still_passing)} still passing`,
  ];
  return (
    <Part title={`From #${base.number} to #${run.number}`} note={counts.join(" · ")}>
      {[...new Set([base, run].filter(({ status }) => status !== "complete").map(({ number }) => number))].map(
        (number) => (
          <Callout key={number} tone="warning" title={`Run #${number} is not complete`}>
            <p>Only the results that landed are compared.</p>
          </Callout>
        ),
      )}
      {!tests.length && <Callout tone="neutral" title="These runs have no scenario on the same model to compare" />}
      <div className="grid grid-cols-[repeat(auto-fill,minmax(min(28rem,100%),1fr))] gap-3">
        {tests.map(([label, test]) => {
          const { label: conclusion, ...look } = CONCLUSIONS[test.conclusion];
          return (
            <Card key={label} padded>
              <div className="flex items-center justify-between gap-2">
                <h3 className="truncate font-semibold">{label}</h3>
                <Badge {...look}>{conclusion}</Badge>
              </div>
              <p className="my-1.5 flex items-center gap-2 tabular-nums">
                <span className="text-muted text-xl">{formatWholePercent(test.before)}</span>
                <ArrowRight role="img" aria-label="to" className="text-muted" />
                <span className="font-semibold text-xl">{formatWholePercent(test.after)}</span>
              </p>
              <p className="text-soft wrap-anywhere">{test.summary}</p>
            </Card>
          );
        })}
      </div>
      {tests.length > 0 && (
        <p className="text-muted text-sm">
          Each scenario is paired with itself in the other run. A model is called better or worse only when luck alone
          would seldom give so one-sided a change. More scenarios and more trials show smaller changes.
        </p>
      )}
    </Part>
  );
}
