import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import { ArrowDown, ArrowUp, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import {
  formatCompact,
  formatCost,
  formatDuration,
  formatEstimate,
  formatPercent,
  formatQuantity,
  NONE,
  plural,
} from "@/lib/format";
import type { Search } from "@/lib/search";
import { formatMinutes } from "@/lib/time";
import { CHART_COLORS } from "@/ui/chart/colors";
import { Sparkline } from "@/ui/chart/sparkline";
import { TONE_TEXT, type Tone } from "@/ui/tone";
import { Tooltip } from "@/ui/tooltip";

import type { Drill } from "./drill";
import type { Report } from "./queries";
import { amountLine, perRequestLine } from "./sparklines";

export function Signals({ report, drill }: { report: Report; drill: Drill }) {
  const { totals, deltas, series } = report;
  const period = formatMinutes(report.window_minutes);
  const rateLimited = report.errors_by_type.find(({ type }) => type === "429 rate limit")?.count ?? 0;
  const perMinute =
    totals.requests_per_minute < 0.01 ? "<0.01" : formatCompact(Number(totals.requests_per_minute.toFixed(2)));
  const knownCost = (dollars: number) => (dollars === 0 && totals.unpriced_calls > 0 ? NONE : formatCost(dollars));
  const unpriced = totals.unpriced_calls > 0 && <Unpriced calls={totals.unpriced_calls} />;

  return (
    <section
      aria-label="Signals"
      className="grid shrink-0 grid-cols-2 gap-px border-b bg-line md:grid-cols-[5fr_5fr_6fr_5fr_5fr]"
    >
      <Signal
        name="Requests"
        value={formatQuantity(totals.requests)}
        detail={`${perMinute} a minute`}
        delta={<Delta change={deltas.requests_pct} period={period} rising="success" />}
        line={amountLine(series, (bucket) => bucket.requests)}
        search={drill()}
      />
      <Signal
        name="Latency"
        value={formatDuration(totals.p50_ms)}
        unit="p50"
        detail={`p95 ${formatDuration(totals.p95_ms)} · p99 ${formatDuration(totals.p99_ms)}`}
        delta={<Delta change={deltas.p50_pct} period={period} rising="danger" falling="success" />}
        line={perRequestLine(series, (bucket) => (bucket.p50_ms ?? 0) * bucket.requests)}
        search={drill()}
      />
      <Signal
        name="Error rate"
        value={formatPercent(totals.error_rate)}
        detail={`${plural(totals.errors, "error")} · ${formatQuantity(rateLimited)} rate-limited`}
        delta={<Delta change={deltas.error_rate_pt} period={period} unit=" pt" rising="danger" falling="success" />}
        line={perRequestLine(series, (bucket) => bucket.errors)}
        color={CHART_COLORS.failure}
        search={drill({ status: "error" })}
      />
      <Signal
        name="Tokens"
        value={formatQuantity(totals.tokens)}
        detail={`${formatQuantity(totals.tokens_in)} in · ${formatQuantity(totals.tokens_out)} out`}
        delta={<Delta change={deltas.tokens_pct} period={period} />}
        line={amountLine(series, (bucket) => bucket.tokens_in + bucket.tokens_out)}
        search={drill()}
      />
      <Signal
        name="Cost"
        value={totals.cost ? formatEstimate(totals.cost) : knownCost(0)}
        hint={`The sum over ${plural(totals.requests, "request")}: each call’s reported cost, or its tokens times its model’s rates.`}
        detail={`${knownCost(totals.cost_per_request)} a request`}
        note={unpriced}
        delta={<Delta change={deltas.cost_pct} period={period} />}
        line={amountLine(series, (bucket) => bucket.cost)}
        search={drill()}
      />
    </section>
  );
}

type SignalProps = {
  name: string;
  value: string;
  unit?: string;
  hint?: string;
  detail: string;
  note?: ReactNode;
  delta: ReactNode;
  line: (number | null)[];
  color?: string;
  search: Search;
};

function Signal({
  name,
  value,
  unit,
  hint,
  detail,
  note,
  delta,
  line,
  color = CHART_COLORS.primary,
  search,
}: SignalProps) {
  return (
    <article
      aria-label={name}
      className="relative min-w-0 bg-surface px-4 py-2.5 hover:bg-sunken max-md:last:col-span-2"
    >
      <div className="flex items-center justify-between gap-2 text-sm">
        <h2 className="font-medium text-soft">{name}</h2>
        {delta}
      </div>
      <p className="mt-0.5 flex items-baseline gap-1.5 whitespace-nowrap text-xs text-muted">
        <Link
          to="/traces"
          search={search}
          title={hint}
          className="text-xl font-semibold tracking-tight text-ink after:absolute after:inset-0"
        >
          {value}
        </Link>
        {unit}
        {note}
      </p>
      <p title={detail} className="mb-1.5 truncate text-xs text-muted">
        {detail}
      </p>
      <Sparkline values={line} color={color} />
    </article>
  );
}

type DeltaProps = { change: number | null; period: string; unit?: string; rising?: Tone; falling?: Tone };

function Delta({ change, period, unit = "%", rising = "neutral", falling = "neutral" }: DeltaProps) {
  if (change === null) return null;
  const size = Number(Math.abs(change).toFixed(Math.abs(change) < 10 ? 1 : 0));
  const tone = size === 0 ? "neutral" : change > 0 ? rising : falling;
  const Arrow = change > 0 ? ArrowUp : ArrowDown;
  return (
    <Tooltip content={`Against the ${period} before`}>
      <span
        data-tone={tone}
        className={clsx("relative z-10 flex items-center gap-0.5 font-medium tabular-nums", TONE_TEXT[tone])}
      >
        {size > 0 && <Arrow role="img" aria-label={change > 0 ? "up" : "down"} className="size-3" />}
        {formatCompact(size)}
        {unit}
      </span>
    </Tooltip>
  );
}

function Unpriced({ calls }: { calls: number }) {
  const label = `Leaves out ${plural(calls, "unpriced call")}. Set a price.`;
  return (
    <Tooltip content={label}>
      <Link
        to="/settings/prices"
        aria-label={label}
        className="relative self-center rounded p-1 text-warning hover:bg-warning-wash"
      >
        <TriangleAlert />
      </Link>
    </Tooltip>
  );
}
