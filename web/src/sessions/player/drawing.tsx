import { scaleLinear } from "d3-scale";
import { memo } from "react";
import { formatDuration } from "@/lib/format";
import { formatPlace } from "./axis";
import { type Box, LANE_HEIGHT, type Layout } from "./bars";
import { isTakeover, LANE_ORDER, lookOf, type Reel, summaryOf } from "./reel";

export const TRACK_HEIGHT = LANE_ORDER.length * LANE_HEIGHT;
const TICK_WIDTH = 90;
const LABELLED_FROM = 44;
const LINE_HEIGHT = 16;
const FULL_HEIGHT = { top: 0, height: TRACK_HEIGHT };

type Props = { reel: Reel; layout: Layout };

const outline = (boxes: Box[]) =>
  boxes
    .map(
      ({ left, top, width, height }) =>
        `M${left.toFixed(1)} ${top}h${width.toFixed(1)}v${height}h${-width.toFixed(1)}z`,
    )
    .join("");

export const Ruler = memo(function Ruler({ reel, layout: { width, scale } }: Props) {
  const { length } = reel.axis;
  const ticks = scaleLinear([0, length], [0, 1]).ticks(Math.max(1, width / TICK_WIDTH));
  return ticks
    .filter((tick) => tick * scale < width - LABELLED_FROM)
    .map((tick) => (
      <span
        key={tick}
        style={{ left: tick * scale }}
        className="absolute bottom-0 border-l border-line-strong pb-0.5 pl-1.5 text-xs text-muted tabular-nums"
      >
        {length < 2000 ? tick && formatDuration(tick) : formatPlace(tick).replace(/\.0$/, "")}
      </span>
    ));
});

/** Only bars with room for a label are elements. The rest, which may be thousands, are one path for each colour. */
export const Drawing = memo(function Drawing({ reel, layout: { bars, extent } }: Props) {
  const hasRoom = (box: { width: number }) => box.width >= LABELLED_FROM;
  const labelled = new Set(bars.filter((bar) => hasRoom(bar) && bar.height > LANE_HEIGHT / 2));
  const plain = Map.groupBy(
    bars.filter((bar) => !labelled.has(bar)),
    (bar) => lookOf(bar.step).color,
  );
  const idle = reel.axis.idle.map((stretch) => ({ ...stretch, ...extent(stretch), ...FULL_HEIGHT }));
  const takeovers = reel.takeovers.map((step) => ({ ...extent(step), ...FULL_HEIGHT }));
  const recorded = reel.recorded.map((stretch) => ({ ...extent(stretch), top: TRACK_HEIGHT - 3, height: 2 }));
  return (
    <div aria-hidden className="absolute inset-0 contain-strict">
      <svg aria-hidden className="absolute size-full">
        <path d={outline(idle)} className="fill-ink/5" />
        <path d={outline(takeovers)} className="fill-fault-1/15" />
        <path d={outline(recorded)} className="fill-series-3/50" />
      </svg>
      {idle
        .filter(({ width }) => width >= LINE_HEIGHT)
        .map(({ start, end, left, width }) => (
          <span
            key={start}
            style={{ left, width, ...FULL_HEIGHT, writingMode: width < TICK_WIDTH ? "vertical-rl" : undefined }}
            className="absolute grid place-items-center text-xs text-soft"
          >
            {formatDuration(end - start)} idle
          </span>
        ))}
      {[...labelled].map(({ step, ...box }) => {
        const { color, icon: Icon } = lookOf(step);
        return (
          <span
            key={step.key}
            style={{ ...box, borderColor: color, background: `color-mix(in srgb, ${color} 28%, var(--color-surface))` }}
            className="absolute flex items-center gap-1 rounded-[3px] border-l-3 px-1 text-xs"
          >
            {isTakeover(step) && <Icon className="size-3" />}
            <span className="truncate">{summaryOf(step)}</span>
          </span>
        );
      })}
      <svg aria-hidden className="absolute size-full">
        {/* The rarest colour goes on top, so that a failure shows in a crowded lane. */}
        {[...plain]
          .sort(([, a], [, b]) => b.length - a.length)
          .map(([color, boxes]) => (
            <path key={color} d={outline(boxes)} style={{ fill: color }} />
          ))}
      </svg>
    </div>
  );
});
