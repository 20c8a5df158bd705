import clsx from "clsx";
import { type PointerEvent, type ReactNode, useMemo, useState } from "react";
import { formatCount, formatDuration } from "@/lib/format";
import { useSize } from "@/lib/size";
import { formatPlace } from "./axis";
import { type Bar, LANE_HEIGHT, type Layout, layOut } from "./bars";
import { Drawing, Ruler, TRACK_HEIGHT } from "./drawing";
import type { Playback } from "./playback";
import { LANE_ORDER, LANES, summaryOf } from "./reel";

type Props = { playback: Playback; layout: Layout };

function pointOf({ currentTarget, clientX, clientY }: PointerEvent): [number, number] {
  const { left, top } = currentTarget.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

const isDragging = (event: PointerEvent) => event.currentTarget.hasPointerCapture(event.pointerId);

function scrubbing({ playback, layout }: Props) {
  const drag = (event: PointerEvent) => playback.seekPlace(pointOf(event)[0] / layout.scale);
  function grab(event: PointerEvent) {
    if (event.button !== 0) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    drag(event);
  }
  return { grab, drag };
}

export function Lanes({ playback }: { playback: Playback }) {
  const { reel } = playback;
  const [track, { width }] = useSize();
  const layout = useMemo(() => layOut(reel, width), [reel, width]);
  const counts = useMemo(() => Map.groupBy(reel.steps, (step) => step.lane), [reel]);
  return (
    <section aria-label="Lanes" className="flex shrink-0 select-none border-y pr-4">
      <ul className="shrink-0 pt-7 pr-3 pl-4 text-sm sm:w-38">
        {LANE_ORDER.map((lane) => {
          const { name, icon: Icon, color } = LANES[lane];
          return (
            <li key={lane} style={{ height: LANE_HEIGHT }} className="flex items-center gap-1.5">
              <Icon style={{ color }} />
              <span className="font-medium max-sm:sr-only">{name}</span>
              <span className="ml-auto text-muted tabular-nums max-sm:sr-only">
                {formatCount(counts.get(lane)?.length ?? 0)}
              </span>
            </li>
          );
        })}
      </ul>
      <div ref={track} className="relative min-w-0 flex-1">
        <Scrubber playback={playback} layout={layout}>
          <Ruler reel={reel} layout={layout} />
        </Scrubber>
        <Track playback={playback} layout={layout} />
        <Playhead playback={playback} layout={layout} />
      </div>
    </section>
  );
}

/** Its keys are the page's. */
function Scrubber({ playback, layout, children }: Props & { children: ReactNode }) {
  const { axis } = playback.reel;
  const place = axis.placeOf(playback.moment.use());
  const { grab, drag } = scrubbing({ playback, layout });
  return (
    <div
      role="slider"
      tabIndex={0}
      aria-label="Scrubber"
      aria-valuemin={0}
      aria-valuemax={axis.length}
      aria-valuenow={Math.round(place)}
      aria-valuetext={`${formatPlace(place)} of ${formatPlace(axis.length)}`}
      onPointerDown={grab}
      onPointerMove={(event) => isDragging(event) && drag(event)}
      className="relative h-7 cursor-ew-resize touch-none"
    >
      {children}
    </div>
  );
}

/** A press on a bar picks its entry. Anywhere else it scrubs. */
function Track({ playback, layout }: Props) {
  const [hovered, setHovered] = useState<Bar>();
  const current = layout.bars[playback.useCurrent()?.index ?? -1];
  const { grab, drag } = scrubbing({ playback, layout });
  function press(event: PointerEvent) {
    const bar = layout.barAt(...pointOf(event));
    if (bar) playback.show(bar.step);
    else grab(event);
  }
  return (
    <div
      style={{ height: TRACK_HEIGHT }}
      onPointerDown={press}
      onPointerMove={(event) => (isDragging(event) ? drag(event) : setHovered(layout.barAt(...pointOf(event))))}
      onPointerLeave={() => setHovered(undefined)}
      className={clsx("relative touch-pan-y", hovered && "cursor-pointer")}
    >
      {LANE_ORDER.map((lane) => (
        <div key={lane} style={{ height: LANE_HEIGHT }} className="border-t" />
      ))}
      <Drawing reel={playback.reel} layout={layout} />
      {current && (
        <span
          style={{ translate: `${current.left}px ${current.top}px`, width: current.width, height: current.height }}
          className="absolute top-0 left-0 rounded-[3px] ring-[1.5px] ring-ink will-change-transform"
        />
      )}
      {hovered && <Hint bar={hovered} room={layout.width} />}
    </div>
  );
}

function Hint({ bar: { step, left, top, width }, room }: { bar: Bar; room: number }) {
  const side = left < room / 2 ? { left } : { right: room - left - width };
  return (
    <div
      style={{ ...side, top: top + LANE_HEIGHT - 4 }}
      className="floating pointer-events-none absolute flex max-w-1/2 gap-2 whitespace-nowrap px-2 py-1 text-sm"
    >
      <span className="truncate">{summaryOf(step)}</span>
      {step.end > step.start && <span className="text-muted">{formatDuration(step.entry.duration_ms)}</span>}
    </div>
  );
}

function Playhead({ playback, layout }: Props) {
  const x = playback.reel.axis.placeOf(playback.moment.use()) * layout.scale;
  return (
    <div
      style={{ translate: `${x}px` }}
      className="pointer-events-none absolute top-1 bottom-0 left-0 w-px bg-accent will-change-transform"
    >
      <span className="absolute -left-1.25 size-2.75 rounded-full bg-accent" />
    </div>
  );
}
