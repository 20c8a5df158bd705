import type { ComponentProps, ReactNode } from "react";
import { TimeChart } from "./time-chart";

type Props = ComponentProps<typeof TimeChart> & { title: string; legend: ReactNode };

/** A titled chart, as a cell of a grid of them. */
export function ChartPanel({ title, legend, ...chart }: Props) {
  return (
    <section aria-label={`${title} chart`} className="flex min-w-0 flex-col gap-1.5 bg-surface px-4 pt-2.5 pb-2">
      <div className="flex items-center justify-between gap-3">
        <h2 className="shrink-0 text-sm font-medium">{title}</h2>
        {legend}
      </div>
      <TimeChart {...chart} />
    </section>
  );
}
