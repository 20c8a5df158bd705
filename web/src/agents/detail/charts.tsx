import { useNavigate } from "@tanstack/react-router";
import { useMemo, useState } from "react";
import { formatCompact, formatCost, formatDuration } from "@/lib/format";
import type { Search } from "@/lib/search";
import { CHART_COLORS } from "@/ui/chart/colors";
import type { ChartData } from "@/ui/chart/geometry";
import { Legend } from "@/ui/chart/legend";
import { ChartPanel } from "@/ui/chart/panel";
import type { Analytics } from "../queries";

type Day = Analytics["runs_by_day"][number];
type Chart = ChartData & { title: string; sort?: string };

const DAY_MS = 86_400_000;

function chartsOf(days: Day[]): Chart[] {
  const axis = { kind: "bars", times: days.map((day) => Date.parse(day.date)), bucketMs: DAY_MS } as const;
  const series = (name: string, color: string, value: (day: Day) => number | null) => ({
    name,
    color,
    values: days.map(value),
  });
  const { primary, secondary, tertiary, failure } = CHART_COLORS;
  return [
    {
      ...axis,
      title: "Runs",
      format: formatCompact,
      whole: true,
      series: [
        series("Not failed", primary, (day) => day.count - day.failed),
        series("Failed", failure, (day) => day.failed),
      ],
    },
    {
      ...axis,
      title: "Average time",
      sort: "longest",
      format: formatDuration,
      series: [series("Average time", secondary, (day) => day.avg_duration_ms)],
    },
    {
      ...axis,
      title: "Tokens",
      sort: "tokens",
      format: formatCompact,
      whole: true,
      series: [series("Tokens", tertiary, (day) => day.tokens)],
    },
    { ...axis, title: "Cost", sort: "cost", format: formatCost, series: [series("Cost", primary, (day) => day.cost)] },
  ];
}

export function DailyCharts({ days }: { days: Day[] }) {
  const navigate = useNavigate();
  const charts = useMemo(() => chartsOf(days), [days]);
  const [cursor, setCursor] = useState<number | null>(null);
  return (
    <div className="grid auto-rows-[12rem] grid-cols-1 gap-px overflow-hidden rounded-b-lg bg-line md:grid-cols-2">
      {charts.map((chart) => (
        <ChartPanel
          key={chart.title}
          title={chart.title}
          legend={chart.series.length > 1 && <Legend series={chart.series} />}
          label={`${chart.title} by day. Enter opens a day’s runs.`}
          data={chart}
          cursor={cursor}
          onCursor={setCursor}
          onOpen={(bucket, part) => {
            const day = days[bucket]?.date;
            const status = part?.name === "Failed" ? "failed" : undefined;
            const runs = { tab: "runs", since: day, through: day, sort: chart.sort, status };
            void navigate({ to: ".", search: (now: Search) => ({ days: now.days, ...runs }) });
          }}
        />
      ))}
    </div>
  );
}
