import { useVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import { useEffect, useRef } from "react";
import { formatDuration } from "@/lib/format";
import { formatPlace } from "./axis";
import type { Playback } from "./playback";
import { hasFailed, lookOf, type Step, summaryOf } from "./reel";

const ROW_HEIGHT = 28;

/** Every lane's entries in one list, which follows the replay. */
export function Entries({ playback, current }: { playback: Playback; current: number }) {
  const { steps, axis } = playback.reel;
  const scroller = useRef<HTMLElement>(null);
  const virtual = useVirtualizer({
    count: steps.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 6,
  });
  useEffect(() => virtual.scrollToIndex(Math.max(0, current)), [virtual, current]);
  return (
    <section ref={scroller} aria-label="Entries" className="min-h-0 flex-1 overflow-y-auto">
      <div className="relative" style={{ height: virtual.getTotalSize() }}>
        {virtual.getVirtualItems().map(({ index, start }) => {
          const step = steps[index] as Step;
          const { icon: Icon, color, noun } = lookOf(step);
          return (
            <button
              key={step.key}
              type="button"
              aria-current={index === current}
              onClick={() => playback.show(step)}
              style={{ top: start, height: ROW_HEIGHT }}
              className={clsx(
                "absolute flex w-full items-center gap-2 px-4 text-left text-sm tabular-nums",
                index === current ? "bg-accent/10 font-medium" : "hover:bg-ink/4",
                index > current && "text-muted",
              )}
            >
              <span className="min-w-10 shrink-0 text-soft">{formatPlace(axis.placeOf(step.start))}</span>
              <Icon style={{ color }} />
              <span className="sr-only">{hasFailed(step) ? `${noun}, failed` : noun}:</span>
              <span className={clsx("flex-1 truncate", hasFailed(step) && "text-danger")}>{summaryOf(step)}</span>
              {step.end > step.start && <span className="text-soft">{formatDuration(step.entry.duration_ms)}</span>}
            </button>
          );
        })}
      </div>
    </section>
  );
}
