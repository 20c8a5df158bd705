import { formatCount, NONE } from "@/lib/format";
import { EstimateLegend } from "../parts/cost";
import { formatMoney, formatScore, formatTally } from "../parts/format";
import { Tile } from "../parts/tile";
import type { EvaluationList } from "../queries";

type Pooled = EvaluationList["pooled"];

export const pooledRate = ({ passed, total }: Pooled): string => (total ? formatScore(passed / total) : NONE);

export function leftOut({ stale, archived }: Pooled): string {
  const parts = [stale > 0 && `${formatCount(stale)} stale`, archived > 0 && `${formatCount(archived)} archived`];
  return parts.some(Boolean) ? `${parts.filter(Boolean).join(" and ")} left out` : "";
}

export function PooledTiles({ pooled }: { pooled: Pooled }) {
  const { evaluations, total, stale, partial } = pooled;
  return (
    <section aria-label="Pooled figures" className="overflow-hidden rounded-lg border">
      <dl className="grid grid-cols-2 gap-px border-b bg-line md:grid-cols-4">
        <Tile name="Pass rate" value={pooledRate(pooled)}>
          {total ? `${formatTally(pooled)} passed` : "Nothing to pool yet"}
          {partial > 0 && <span className="text-warning">, with a partial run</span>}
        </Tile>
        <Tile name="Mean score" value={formatScore(pooled.avg_score)}>
          Across their criteria
        </Tile>
        <Tile name="Evaluations counted" value={formatCount(evaluations)}>
          <span className={stale ? "text-warning" : undefined}>{leftOut(pooled) || "None stale or archived"}</span>
        </Tile>
        <Tile name="Cost" value={formatMoney(pooled.cost, pooled.estimated)}>
          Of the runs counted
        </Tile>
      </dl>
      <p className="flex flex-wrap justify-between gap-x-4 bg-sunken px-4 py-1.5 text-sm text-muted">
        <span>
          Pooled from each evaluation’s newest complete run.
          {stale > 0 && " A stale one last ran on an earlier version of its agent: run it again to count it."}
        </span>
        {pooled.estimated && Boolean(pooled.cost) && <EstimateLegend />}
      </p>
    </section>
  );
}
