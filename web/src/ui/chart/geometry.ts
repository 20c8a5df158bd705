import { scaleLinear, scaleTime } from "d3-scale";
import { line } from "d3-shape";
import { clamp, sum } from "@/lib/collections";

export type Series = { name: string; color: string; values: (number | null)[] };

export type ChartMarker = { bucket: number; at: string; label: string; tone: "neutral" | "danger" };

export type ChartData = {
  kind: "bars" | "lines";
  /** When each bucket begins, in milliseconds. */
  times: number[];
  bucketMs: number;
  series: Series[];
  format: (value: number) => string;
  /** Counts get no tick between whole numbers. */
  whole?: boolean;
  /** The axis reaches this value, whatever the data. */
  atLeast?: number;
  markers?: ChartMarker[];
};

const MARGIN = { top: 8, right: 4, bottom: 18, left: 44 };
const TICK_WIDTH = 44;
const DIGIT_WIDTH = 6.5;
export const MARKER_ROW = 12;

export type Geometry = ReturnType<typeof layOut>;

/** Everything about a chart that follows from its data and its size. */
export function layOut(data: ChartData, width: number, height: number) {
  const { kind, times, bucketMs, series } = data;
  const stackTop = (bucket: number, count: number) => sum(series.slice(0, count), (one) => one.values[bucket] ?? 0);
  const peaks = kind === "bars" ? times.map((_, i) => stackTop(i, series.length)) : series.flatMap((one) => one.values);
  const top = MARGIN.top + Math.min(data.markers?.length ?? 0, 2) * MARKER_ROW;
  const bottom = height - MARGIN.bottom;
  const y = scaleLinear([0, Math.max(data.atLeast ?? 0, ...peaks.map((peak) => peak ?? 0)) || 1], [bottom, top]).nice(
    3,
  );
  const yTicks = y.ticks(3).filter((tick) => !data.whole || Number.isInteger(tick));
  const left = Math.max(MARGIN.left, ...yTicks.map((tick) => data.format(tick).length * DIGIT_WIDTH + 6));
  const plot = { left, right: width - MARGIN.right, top, bottom };
  const step = (plot.right - plot.left) / times.length;
  const start = times[0] ?? 0;
  const x = scaleTime([start, start + times.length * bucketMs], [plot.left, plot.right]);
  const centre = (bucket: number) => plot.left + (bucket + 0.5) * step;

  function bars(index: number): string {
    const barWidth = step - clamp(step * 0.22, 0.5, 3);
    const bar = (_: number, bucket: number) => {
      const [low, high] = [y(stackTop(bucket, index)), y(stackTop(bucket, index + 1))];
      return low === high
        ? ""
        : `M${centre(bucket) - barWidth / 2},${low}V${Math.min(high, low - 0.75)}h${barWidth}V${low}Z`;
    };
    return times.map(bar).join("");
  }

  const ticks = x.ticks(8);
  const stride = Math.ceil((ticks.length * TICK_WIDTH) / (plot.right - plot.left));

  const curve = line<number | null>()
    .defined((value) => value !== null)
    .x((_, bucket) => centre(bucket))
    .y((value) => y(value ?? 0));

  return {
    plot,
    step,
    x,
    y,
    centre,
    paths: series.map((one, index) => (kind === "bars" ? bars(index) : (curve(one.values) ?? ""))),
    yTicks,
    xTicks: ticks.filter((tick, index) => index % stride === 0 && x(tick) < plot.right - 14),
    bucketAt: (pixel: number) => clamp(Math.floor((pixel - plot.left) / step), 0, times.length - 1),
    /** The part of a stacked bar that is drawn at this height. */
    seriesAt: (bucket: number, pixel: number) =>
      kind === "bars" && pixel <= plot.bottom ? series.find((_, i) => y(stackTop(bucket, i + 1)) < pixel) : undefined,
  };
}
