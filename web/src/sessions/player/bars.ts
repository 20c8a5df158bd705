import type { Stretch } from "./axis";
import { isTakeover, LANE_ORDER, type Reel, type Step } from "./reel";

export const LANE_HEIGHT = 28;
const PADDING = 5;
const NARROWEST = 3;
const MOST_ROWS = 3;
const MARKER_HEIGHT = 8;
const REACH = 4;

export type Box = { left: number; top: number; width: number; height: number };
export type Bar = Box & { step: Step };

/** Entries that overlap, such as parallel calls, share their lane's height. */
function rowsOf(steps: Step[]): { step: Step; row: number; ends: number[] }[] {
  let ends: number[] = [];
  return steps.map((step) => {
    if (step.end === step.start || isTakeover(step)) return { step, row: 0, ends: [step.end] };
    // Starts and lengths are rounded, so neighbours may seem to overlap by a millisecond.
    const isFree = (end: number) => end <= step.start + 1;
    if (ends.every(isFree)) ends = [];
    const free = ends.findIndex(isFree);
    const row = free >= 0 ? free : Math.min(ends.length, MOST_ROWS - 1);
    ends[row] = Math.max(ends[row] ?? 0, step.end);
    return { step, row, ends };
  });
}

/** Where everything lies, in pixels, on a track of this width. */
export function layOut({ axis, steps }: Reel, width: number) {
  const scale = Math.max(0, width - NARROWEST) / (axis.length || 1);
  function extent({ start, end }: Stretch) {
    const left = axis.placeOf(start) * scale;
    return { left, width: Math.max(NARROWEST, axis.placeOf(end) * scale - left) };
  }
  const bars: Bar[] = LANE_ORDER.flatMap((lane, position) =>
    rowsOf(steps.filter((step) => step.lane === lane)).map(({ step, row, ends }) => {
      // Markers fall within actions and takeovers, whose labels they would cross.
      if (step.lane === "browser" && step.entry.kind === "marker") {
        return { step, ...extent(step), top: position * LANE_HEIGHT + 1, height: MARKER_HEIGHT };
      }
      const pitch = (LANE_HEIGHT - 2 * PADDING + 1) / ends.length;
      return { step, ...extent(step), top: position * LANE_HEIGHT + PADDING + row * pitch, height: pitch - 1 };
    }),
  ).sort((a, b) => a.step.index - b.step.index);

  /** The bar at or near a point. A thin one wins over the wide one that it lies on. */
  function barAt(x: number, y: number): Bar | undefined {
    const lane = LANE_ORDER[Math.floor(y / LANE_HEIGHT)];
    const beside = (bar: Bar) => Math.max(0, bar.left - x, x - bar.left - bar.width);
    const miss = (bar: Bar) => beside(bar) + Math.max(0, bar.top - y, y - bar.top - bar.height) + bar.width / width;
    return bars.filter((bar) => bar.step.lane === lane && beside(bar) <= REACH).sort((a, b) => miss(a) - miss(b))[0];
  }
  return { width, scale, extent, bars, barAt };
}

export type Layout = ReturnType<typeof layOut>;
