import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import { formatCost, formatCount } from "@/lib/format";
import { FACT_LINK, Fact } from "@/ui/fact";
import { finderOf, STOP_REASONS } from "./marks";
import type { Review } from "./queries";

export function Facts({ review: { exploration, evaluation } }: { review: Review }) {
  const { budget, usage, stop_reason, run_id, recording_id } = exploration;
  return (
    <dl className="flex shrink-0 flex-wrap gap-x-4 gap-y-1 border-b px-4 py-2.5 sm:gap-x-6">
      <Fact name="Proposed by">
        {run_id ? (
          <Link to="/runs/$runId" params={{ runId: run_id }} className={FACT_LINK}>
            {finderOf(exploration)}
          </Link>
        ) : (
          finderOf(exploration)
        )}
      </Fact>
      <Fact name="Merges into">
        {evaluation ? (
          <Link to="/evaluations/$evaluationId" params={{ evaluationId: evaluation.id }} className={FACT_LINK}>
            {evaluation.name}
          </Link>
        ) : (
          "A new evaluation"
        )}
      </Fact>
      {exploration.source === "explorer" && (
        <>
          <Gauge name="Minutes" used={usage.minutes ?? 0} limit={budget.minutes} format={asClock} />
          <Gauge name="Steps" used={usage.steps ?? 0} limit={budget.steps} format={formatCount} />
          <Gauge name="Cost" used={usage.cost ?? 0} limit={budget.cost} format={formatCost} />
        </>
      )}
      {stop_reason && <Fact name="Why it ended">{STOP_REASONS[stop_reason]}</Fact>}
      {recording_id && (
        <Fact name="Recording">
          <Link to="/replay/$id" params={{ id: recording_id }} className={FACT_LINK}>
            Replay the walk
          </Link>
        </Fact>
      )}
    </dl>
  );
}

const asClock = (minutes: number) => {
  const seconds = Math.round(minutes * 60);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
};

type GaugeProps = { name: string; used: number; limit: number | null; format: (value: number) => string };

function Gauge({ name, used, limit, format }: GaugeProps) {
  return (
    <Fact name={name}>
      <span className="tabular-nums">
        {format(used)}
        {limit ? <span className="font-normal text-muted"> of {format(limit)}</span> : null}
      </span>
      {limit ? (
        <span aria-hidden className="block h-1 min-w-24 overflow-hidden rounded-full bg-pressed">
          <span
            className={clsx("block h-full transition-[width]", used >= limit ? "bg-warning" : "bg-accent-solid")}
            style={{ width: `${Math.min(100, (used / limit) * 100)}%` }}
          />
        </span>
      ) : null}
    </Fact>
  );
}
