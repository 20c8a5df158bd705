import { useQuery } from "@tanstack/react-query";
import { Fragment } from "react";
import type { Schemas } from "@/api/client";
import { sum } from "@/lib/collections";
import { formatCount, formatEstimate, formatExactCost, formatRate, NONE, plural } from "@/lib/format";
import { Tooltip } from "@/ui/tooltip";
import { type Span, type TraceRow, traceQuery } from "./queries";

type CostSource = NonNullable<Span["cost_source"]>;

const PARTS: Record<Schemas["CostLine"]["part"], string> = {
  input: "Input",
  cached_input: "Cached input",
  cache_write: "Cache write",
  output: "Output",
};

const SOURCES: Record<CostSource, string> = {
  custom: "your price",
  reported: "reported by the sender",
  catalog: "list price",
  fallback: "its family’s rate, as a fallback",
  free: "free to run",
  unpriced: "no price is known",
};

export const spanCost = ({ cost, cost_lines }: Span): string => formatEstimate(cost, cost_lines.length > 0);

/** A trace's cost. `~` marks an estimate, and the tooltip loads the working. */
export function TraceCost({ trace, focusable }: { trace: TraceRow; focusable?: boolean }) {
  if (trace.cost === null && !trace.unpriced_calls) return <span className="text-muted">{NONE}</span>;
  return (
    <Tooltip content={<TraceWorking traceId={trace.trace_id} />}>
      <span tabIndex={focusable ? 0 : undefined} className="cursor-help tabular-nums">
        {trace.cost !== null && formatEstimate(trace.cost, trace.cost_estimated)}
        {trace.unpriced_calls > 0 && <span className="text-warning">{trace.cost === null ? "unpriced" : "+"}</span>}
      </span>
    </Tooltip>
  );
}

function TraceWorking({ traceId }: { traceId: string }) {
  const { data, error } = useQuery(traceQuery(traceId));
  return data ? <CostWorking spans={data.spans} /> : (error?.message ?? "Loading…");
}

const groups = <T,>(items: T[], key: (item: T) => string) => [...Map.groupBy(items, key)] as [string, [T, ...T[]]][];

/** Tokens times rates, for each model that these spans called. */
export function CostWorking({ spans }: { spans: Span[] }) {
  const calls = spans.filter((span) => span.cost_source);
  return (
    <div className="grid grid-cols-[1fr_auto_auto] gap-x-4 gap-y-0.5 text-sm tabular-nums">
      {groups(calls, (span) => `${span.model} ${span.cost_source}`).map(([key, alike]) => (
        <Fragment key={key}>
          <p className="col-span-3 text-muted not-first:mt-1.5">
            <span className="font-medium text-ink">{alike[0].model ?? "Unknown model"}</span> ·{" "}
            {SOURCES[alike[0].cost_source ?? "unpriced"]}
          </p>
          <WorkingLines calls={alike} />
        </Fragment>
      ))}
      {calls.some((span) => span.cost !== null) && (
        <p className="col-span-3 mt-1 flex justify-between border-t pt-1 font-medium">
          <span>Total</span>
          <span>{formatExactCost(sum(calls, (span) => span.cost ?? 0))}</span>
        </p>
      )}
    </div>
  );
}

function WorkingLines({ calls }: { calls: Span[] }) {
  const lines = calls.flatMap((span) => span.cost_lines);
  if (!lines.length) {
    const cost = calls.some((span) => span.cost !== null) ? sum(calls, (span) => span.cost ?? 0) : null;
    return (
      <>
        <span className="col-span-2 text-soft">{plural(calls.length, "call")}</span>
        <span className="text-right">{formatExactCost(cost)}</span>
      </>
    );
  }
  return groups(lines, (line) => `${line.part} ${line.rate}`).map(([key, alike]) => {
    const { part, rate } = alike[0];
    const tokens = sum(alike, (line) => line.tokens);
    return (
      <Fragment key={key}>
        <span className="text-soft">{PARTS[part]}</span>
        <span className="text-right text-muted">
          {formatCount(tokens)} × {formatRate(rate)} / 1M
        </span>
        <span className="text-right">{formatExactCost((tokens * rate) / 1e6)}</span>
      </Fragment>
    );
  });
}
