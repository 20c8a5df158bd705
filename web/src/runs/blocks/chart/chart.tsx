import { ChartColumn, Table2 } from "lucide-react";
import { useState } from "react";
import { IconButton } from "@/ui/button";
import { Swatch } from "@/ui/chart/legend";
import { Frame, placed } from "../frame";
import { Grid } from "../table";
import { AxisChart } from "./axis-chart";
import { type Chart, colorOf, formatValue } from "./geometry";
import { Pie } from "./pie";

export function ChartBlock({ chart }: { chart: Chart }) {
  const [asTable, setAsTable] = useState(false);
  const { kind, labels, series } = chart;
  const title = chart.title.trim() || `${series.map((one) => one.name).join(", ")} by ${chart.x}`;
  const toggle = (
    <IconButton
      size="sm"
      icon={asTable ? ChartColumn : Table2}
      label={asTable ? "Show the chart" : "Show the figures"}
      onClick={() => setAsTable(!asTable)}
    />
  );
  return (
    <Frame title={title} action={toggle}>
      {asTable ? (
        <Grid
          headed
          columns={[chart.x, ...series.map((one) => one.name)]}
          rows={labels.map((label, at) => [label, ...series.map((one) => formatValue(one.values[at]))])}
        />
      ) : (
        <div className="space-y-2 px-3.5 pt-1 pb-3">
          {kind !== "pie" && series.length > 1 && (
            <ul className="flex flex-wrap gap-x-3 text-sm text-muted">
              {placed(series).map(([{ name }, place]) => (
                <li key={place} className="flex min-w-0 items-center gap-1.5">
                  <Swatch color={colorOf(place)} />
                  <span className="truncate">{name}</span>
                </li>
              ))}
            </ul>
          )}
          {kind === "pie" ? <Pie chart={chart} title={title} /> : <AxisChart chart={chart} title={title} />}
        </div>
      )}
    </Frame>
  );
}
