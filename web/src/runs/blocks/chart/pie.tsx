import clsx from "clsx";
import { arc, type PieArcDatum, pie } from "d3-shape";
import { useState } from "react";
import { sum } from "@/lib/collections";
import { formatCompact, formatPercent } from "@/lib/format";
import { CHART_COLORS } from "@/ui/chart/colors";
import { Swatch } from "@/ui/chart/legend";
import { type Chart, colorOf, formatValue } from "./geometry";

type Slice = { label: string; value: number; color: string };

const RADIUS = 80;
const MOST_SLICES = 8;
const ring = arc<PieArcDatum<Slice>>().innerRadius(52).outerRadius(RADIUS).cornerRadius(3);
const cut = pie<Slice>()
  .value((slice) => slice.value)
  .sort(null)
  .padAngle(0.02);

/** Largest first. Those that would be slivers are gathered into one. */
function slicesOf({ labels, series }: Chart): Slice[] {
  const all = labels
    .map((label, at) => ({ label, value: series[0]?.values[at] ?? 0 }))
    .toSorted((a, b) => b.value - a.value)
    .map((slice, place) => ({ ...slice, color: colorOf(place) }));
  if (all.length <= MOST_SLICES) return all;
  const rest = all.splice(MOST_SLICES - 1);
  return [...all, { label: `${rest.length} others`, value: sum(rest, (each) => each.value), color: CHART_COLORS.rest }];
}

export function Pie({ chart, title }: { chart: Chart; title: string }) {
  const [pointed, setPointed] = useState<number | null>(null);
  const slices = cut(slicesOf(chart));
  const total = sum(slices, (slice) => slice.value);
  const pointing = (index: number) => ({
    onPointerEnter: () => setPointed(index),
    onPointerLeave: () => setPointed(null),
  });
  const share = (value: number) => formatPercent((value / total) * 100);
  const chosen = slices.find((slice) => slice.index === pointed);
  return (
    <div className="flex flex-wrap items-center justify-center gap-x-8 gap-y-3 py-1">
      <svg
        role="img"
        aria-label={title}
        viewBox={`${-RADIUS} ${-RADIUS} ${2 * RADIUS} ${2 * RADIUS}`}
        className="size-40 shrink-0"
      >
        {slices.map((slice) => (
          <path
            key={slice.index}
            d={ring(slice) ?? ""}
            fill={slice.data.color}
            className={clsx("transition-opacity", chosen && chosen !== slice && "opacity-35")}
            {...pointing(slice.index)}
          />
        ))}
        <text y={3} textAnchor="middle" className="fill-ink text-xl font-semibold tabular-nums">
          {chosen ? share(chosen.value) : total < 1e15 ? formatCompact(total) : total.toExponential(0)}
        </text>
        <text y={20} textAnchor="middle" className="fill-muted text-xs">
          {chosen ? "of the total" : "in all"}
        </text>
      </svg>
      <ul className="min-w-0 max-w-sm flex-1 basis-52">
        {slices.map(({ index, data: { label, value, color } }) => (
          <li
            key={index}
            className={clsx("flex h-6.5 items-center gap-2 rounded px-1.5", index === pointed && "bg-hover")}
            {...pointing(index)}
          >
            <Swatch color={color} />
            <span title={label} className="min-w-0 flex-1 truncate">
              {label}
            </span>
            <span className="whitespace-nowrap tabular-nums">{formatValue(value)}</span>
            <span className="w-12 shrink-0 truncate text-right text-sm text-muted tabular-nums">{share(value)}</span>
          </li>
        ))}
      </ul>
    </div>
  );
}
