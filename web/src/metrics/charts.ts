import { sum } from "@/lib/collections";
import { formatCompact, formatCost, formatDuration, formatQuantity } from "@/lib/format";
import type { Search } from "@/lib/search";
import { CHART_COLORS, SERIES_COLORS } from "@/ui/chart/colors";
import type { ChartData, Series } from "@/ui/chart/geometry";
import { agentColor, errorColor } from "./colors";
import type { Bucket, Report } from "./queries";

/** `filter` is what narrows a bucket's traces to those of this chart, or of one series in it. */
export type Panel = Omit<ChartData, "series"> & {
  title: string;
  /** Stands in for a legend that would not fit. */
  caption?: string;
  filter?: Search;
  series: (Series & { filter?: Search })[];
};

export function panelsOf(report: Report): Panel[] {
  const axis = { times: report.series.map(({ ts }) => Date.parse(ts)), bucketMs: report.bucket_seconds * 1000 };
  const counts = { ...axis, kind: "bars", format: formatQuantity, whole: true } as const;
  const series = (name: string, color: string, value: (bucket: Bucket) => number | null, filter?: Search) => ({
    name,
    color,
    filter,
    values: report.series.map(value),
  });
  const markers = (kind: "deploy" | "incident") =>
    report.markers
      .filter((marker) => marker.kind === kind)
      .map(
        ({ bucket, ts, label }) => ({ bucket, at: ts, label, tone: kind === "deploy" ? "neutral" : "danger" }) as const,
      );

  const requestsOf = (bucket: Bucket, agent: string) =>
    (Object.hasOwn(bucket.requests_by_agent, agent) && bucket.requests_by_agent[agent]) || 0;
  const room = report.agents.length === SERIES_COLORS.length + 1 ? undefined : SERIES_COLORS.length;
  const named = report.agents.slice(0, room).map(({ name }) => name);
  const byAgent = named.map((agent) =>
    series(agent, agentColor(report, agent), (bucket) => requestsOf(bucket, agent), { agent }),
  );
  const others = series(
    "all others",
    CHART_COLORS.rest,
    (bucket) => bucket.requests - sum(named, (agent) => requestsOf(bucket, agent)),
  );

  const faults = report.errors_by_type.filter(({ count }) => count > 0);

  return [
    {
      ...counts,
      title: "Requests",
      caption: named.length > 3 ? "stacked by agent" : undefined,
      series: others.values.some(Boolean) ? [...byAgent, others] : byAgent,
      markers: markers("deploy"),
    },
    {
      ...axis,
      title: "Latency",
      kind: "lines",
      format: formatDuration,
      series: [
        series("p50", CHART_COLORS.primary, (bucket) => bucket.p50_ms),
        series("p95", CHART_COLORS.secondary, (bucket) => bucket.p95_ms),
        series("p99", CHART_COLORS.tertiary, (bucket) => bucket.p99_ms),
      ],
      markers: markers("incident"),
    },
    {
      ...counts,
      title: "Errors",
      caption: faults.length > 3 ? "stacked by type" : undefined,
      filter: { status: "error" },
      series: faults.map(({ type }) =>
        series(type, errorColor(type), (bucket) => bucket.errors_by_type[type] ?? 0, { error_class: type }),
      ),
      markers: markers("incident"),
    },
    {
      ...counts,
      title: "Tokens",
      kind: "lines",
      format: formatCompact,
      series: [
        series("input", CHART_COLORS.primary, (bucket) => bucket.tokens_in),
        series("output", CHART_COLORS.secondary, (bucket) => bucket.tokens_out),
      ],
    },
    {
      ...axis,
      title: "Cost",
      kind: "bars",
      format: formatCost,
      series: [series("estimated spend", CHART_COLORS.primary, (bucket) => bucket.cost)],
    },
    {
      ...counts,
      title: "Tool calls",
      filter: { with_tools: "true" },
      series: [
        series("ok", CHART_COLORS.secondary, (bucket) => bucket.tool_calls - bucket.tool_errors),
        series("errored", CHART_COLORS.failure, (bucket) => bucket.tool_errors),
      ],
    },
  ];
}
