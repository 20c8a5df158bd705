import { useNavigate } from "@tanstack/react-router";
import { useMemo, useState } from "react";
import { Legend } from "@/ui/chart/legend";
import { ChartPanel } from "@/ui/chart/panel";
import { panelsOf } from "./charts";
import type { Drill } from "./drill";
import type { Report } from "./queries";

export function Panels({ report, drill }: { report: Report; drill: Drill }) {
  const navigate = useNavigate();
  const panels = useMemo(() => panelsOf(report), [report]);
  const [cursor, setCursor] = useState<number | null>(null);
  return (
    <div className="grid flex-1 auto-rows-[minmax(11rem,1fr)] grid-cols-1 gap-px bg-line md:grid-cols-2">
      {panels.map((panel) => (
        <ChartPanel
          key={panel.title}
          title={panel.title}
          legend={
            panel.caption ? <p className="text-xs text-muted">{panel.caption}</p> : <Legend series={panel.series} />
          }
          label={`${panel.title} over time. Enter opens a bucket’s traces.`}
          data={panel}
          cursor={cursor}
          onCursor={setCursor}
          onOpen={(bucket, part) => {
            const narrowed = panel.series.find((one) => one === part)?.filter;
            void navigate({ to: "/traces", search: drill(narrowed ?? panel.filter, bucket) });
          }}
        />
      ))}
    </div>
  );
}
