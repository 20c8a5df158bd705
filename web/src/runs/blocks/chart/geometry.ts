import { scaleLinear } from "d3-scale";
import { area, curveMonotoneX, line } from "d3-shape";
import { clamp } from "@/lib/collections";
import { NONE } from "@/lib/format";
import { SERIES_COLORS } from "@/ui/chart/colors";
import type { Shape } from "../shapes";

export type Chart = Shape<"chart">;

export const HEIGHT = 216;
const MARGIN = { top: 8, right: 4, bottom: 22 };
const CHARACTER_WIDTH = 6.4;
const WIDEST_BAR = 56;

const number = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat("en-US", options).format;
const exact = number({ maximumSignificantDigits: 15 });
const compact = number({ notation: "compact", maximumSignificantDigits: 6 });
const isExtreme = (value: number) => value !== 0 && (Math.abs(value) >= 1e15 || Math.abs(value) < 1e-6);

export const formatValue = (value: number | null | undefined): string =>
  value == null ? NONE : isExtreme(value) ? value.toExponential(2) : exact(value);

const formatTick = (value: number) => (isExtreme(value) ? value.toExponential(1) : compact(value));

/** After the five series colours come paler ones. */
export function colorOf(place: number): string {
  const color = SERIES_COLORS[place % SERIES_COLORS.length];
  return place < SERIES_COLORS.length ? `${color}` : `color-mix(in oklab, ${color} 45%, var(--color-surface))`;
}

/** A bar whose far end is rounded. */
function bar(left: number, width: number, base: number, end: number): string {
  const way = end <= base ? 1 : -1;
  const tip = base - way * Math.max(Math.abs(base - end), 1);
  const r = Math.min(3, width / 2, Math.abs(base - tip));
  return `M${left},${base}V${tip + way * r}q0,${-way * r} ${r},${-way * r}h${width - 2 * r}q${r},0 ${r},${way * r}V${base}Z`;
}

export type Geometry = ReturnType<typeof layOut>;

export function layOut({ kind, labels, series }: Chart, width: number) {
  const values = series.flatMap((one) => one.values).filter((value) => value !== null);
  // Bars and areas show size, so they stand on zero. A line shows change, and may float.
  const from = kind === "line" ? (values[0] ?? 0) : 0;
  const [low, high] = values.reduce(([a, b], value) => [Math.min(a, value), Math.max(b, value)], [from, from] as [
    number,
    number,
  ]);
  const bottom = HEIGHT - MARGIN.bottom;
  const domain = low === high ? [Math.min(low, 0), low < 0 ? 0 : high || 1] : [low, high];
  const y = scaleLinear(domain, [bottom, MARGIN.top]).nice(4);
  const whole = values.every(Number.isInteger);
  const ticks = y.ticks(4).filter((tick) => !whole || Number.isInteger(tick));
  const yTicks = ticks.map((value) => ({ value, text: formatTick(value), at: Math.round(y(value)) + 0.5 }));
  const left = Math.max(2, ...yTicks.map((tick) => tick.text.length)) * CHARACTER_WIDTH + 10;
  const plot = { left, right: Math.max(width - MARGIN.right, left + 1), top: MARGIN.top, bottom };
  const step = (plot.right - left) / labels.length;
  const centre = (at: number) => left + (at + 0.5) * step;

  const longest = Math.max(...labels.map((label) => label.length));
  const needed = Math.min(longest, labels.length > 8 ? 11 : 4) * CHARACTER_WIDTH + 8;
  const stride = Math.ceil(needed / step);
  const room = Math.max(Math.floor((stride * step - 6) / CHARACTER_WIDTH), 2);
  const xTicks = labels.flatMap((label, at) => {
    const text = label.length > room ? `${label.slice(0, room - 1).trimEnd()}…` : label;
    const fits = centre(at) + (text.length * CHARACTER_WIDTH) / 2 <= width + 8;
    return at % stride === Math.floor((stride - 1) / 2) && fits ? [{ text, at: centre(at) }] : [];
  });

  const slot = Math.min((step * 0.72) / series.length, WIDEST_BAR);
  const bars = (own: (number | null)[], place: number) =>
    own
      .map((value, at) =>
        value
          ? bar(centre(at) + (place - series.length / 2) * slot, slot - Math.min(2, slot * 0.12), y(0), y(value))
          : "",
      )
      .join("");
  const [defined, x, height] = [
    (value: number | null) => value !== null,
    (_: unknown, at: number) => centre(at),
    (value: number | null) => y(value ?? 0),
  ];
  const stroke = line(x, height).defined(defined).curve(curveMonotoneX);
  const fill = area(x, y(0), height).defined(defined).curve(curveMonotoneX);

  return {
    plot,
    step,
    y,
    centre,
    xTicks,
    yTicks,
    shapes: series.map(({ values: own }, place) => ({
      color: colorOf(place),
      fill: kind === "bar" ? bars(own, place) : kind === "area" ? fill(own) : null,
      stroke: kind === "bar" ? null : stroke(own),
      // A point with no neighbour has no line, so it always gets a dot.
      dots: own
        .map((value, at) => {
          const alone = own[at - 1] == null && own[at + 1] == null;
          return kind !== "bar" && value !== null && (alone || step > 28) ? `M${centre(at)},${y(value)}h0` : "";
        })
        .join(""),
    })),
    placeAt: (pixel: number) => clamp(Math.floor((pixel - left) / step), 0, labels.length - 1),
  };
}
