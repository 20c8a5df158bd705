import { useMemo, useState } from "react";
import { formatCount } from "@/lib/format";
import { CHART_COLORS } from "@/ui/chart/colors";
import type { ChartData } from "@/ui/chart/geometry";
import { TimeChart } from "@/ui/chart/time-chart";
import { describeCriterion } from "../parts/criterion";
import { formatScore, formatTally, inWords } from "../parts/format";
import type { Rule, Scores } from "./queries";

export function Charts({ rule, scores, onOpen }: { rule: Rule; scores: Scores; onOpen: (bucket: number) => void }) {
  const [cursor, setCursor] = useState<number | null>(null);
  const panels = useMemo(() => panelsOf(rule, scores), [rule, scores]);
  if (!scores.overall.scored && !scores.overall.unscored) return null;
  return (
    <div className="grid auto-rows-[12rem] grid-cols-1 gap-px border-b bg-line md:grid-cols-2">
      {panels.map(({ key, name, terms, figures, data }) => (
        <section
          key={key}
          aria-label={`${key} chart`}
          className="flex min-w-0 flex-col gap-1.5 bg-surface px-4 pt-2.5 pb-2 md:last:odd:col-span-2"
        >
          <div className="text-sm">
            <div className="flex justify-between gap-3 font-medium">
              <h3 className="truncate">{name}</h3>
              <p className="tabular-nums">{formatScore(figures.score)}</p>
            </div>
            <div className="flex justify-between gap-3 text-xs text-muted">
              <p title={terms} className="truncate">
                {terms}
              </p>
              <p className="shrink-0 tabular-nums">
                {formatTally({ passed: figures.passed, total: figures.scored })} passed
                {figures.unscored > 0 && ` · ${formatCount(figures.unscored)} unscored`}
              </p>
            </div>
          </div>
          <TimeChart
            label={`${name} over time. Enter lists a bucket’s lowest-scored traces.`}
            data={data}
            cursor={cursor}
            onCursor={setCursor}
            onOpen={onOpen}
          />
        </section>
      ))}
    </div>
  );
}

function panelsOf(rule: Rule, scores: Scores) {
  const axis = { times: scores.times.map(Date.parse), bucketMs: scores.bucket_seconds * 1000 };
  return rule.criteria.flatMap((criterion) => {
    const figures = scores.criteria[criterion.key];
    if (!figures) return [];
    const series = [{ name: "mean score", color: CHART_COLORS.primary, values: figures.series }];
    const data: ChartData = { ...axis, kind: "lines", format: formatScore, atLeast: 1, series };
    return { key: criterion.key, name: inWords(criterion.key), terms: describeCriterion(criterion), figures, data };
  });
}
