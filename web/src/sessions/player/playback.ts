import { useEffect, useMemo, useState } from "react";
import { clamp } from "@/lib/collections";
import { createStore } from "@/lib/store";
import type { Reel, Step } from "./reel";

export const SPEEDS = [0.25, 0.5, 1, 2, 4, 8, 16];

// A hidden tab draws no frames, and should not have played on when it comes back.
const LONGEST_FRAME_MS = 1000;

export type Opening = { t?: string; entry?: string; speed?: string };

/** Stores, so that a frame renders only what shows the clock. They hold no place, as places move when a session grows. */
const createState = () => ({
  moment: createStore(0),
  currentKey: createStore<string | undefined>(undefined),
  playing: createStore(false),
  speed: createStore(1),
});

function playbackOf(reel: Reel, state: ReturnType<typeof createState>) {
  const { axis, steps, failures } = reel;
  const { moment, currentKey, playing, speed } = state;
  const stepOf = (key: string | undefined) => reel.byKey.get(key ?? "");
  const currentIndex = () => stepOf(currentKey.get())?.index ?? -1;

  /** Several entries may begin in one millisecond, so the moment alone does not say which is meant. */
  function seek(to: number, step = reel.lastBegunBy(to)) {
    moment.set(clamp(to, axis.start, axis.end));
    currentKey.set(step?.key);
  }
  function show(step: Step | undefined) {
    playing.set(false);
    if (step) seek(step.start, step);
  }
  const rewind = () => seek(axis.start, steps[0]?.start === axis.start ? steps[0] : undefined);
  const seekPlace = (place: number) => (place <= 0 ? rewind() : seek(axis.momentAt(place)));

  return {
    ...state,
    reel,
    useCurrent: () => stepOf(currentKey.use()),
    show,
    seekPlace,
    skip: (ms: number) => seekPlace(axis.placeOf(moment.get()) + ms),
    next: () => show(steps[currentIndex() + 1]),
    previous: () => show(steps[currentIndex() - 1] ?? steps[currentIndex()]),
    nextFailure: () => show(failures.find((step) => step.index > currentIndex()) ?? failures[0]),
    shiftSpeed: (by: number) => speed.set(SPEEDS[SPEEDS.indexOf(speed.get()) + by] ?? speed.get()),
    toggle() {
      if (!playing.get() && moment.get() >= axis.end) rewind();
      playing.set(!playing.get());
    },
    open(at: Opening) {
      const step = stepOf(at.entry) ?? steps.find(({ entry }) => entry.id === at.entry);
      const to = Number(at.t) || step?.start;
      if (to) seek(Math.max(to, axis.start), step);
      else rewind();
      speed.set(SPEEDS.find((each) => each === Number(at.speed)) ?? 1);
    },
    /** After the timeline was read again, which may have taken the moment or the entry away. */
    settle: () => (moment.get() < axis.start ? rewind() : seek(moment.get(), stepOf(currentKey.get()))),
  };
}

export type Playback = ReturnType<typeof playbackOf>;

/** At the end of a session that is `growing` it waits for more, and does not stop. */
export function usePlayback(reel: Reel, opening: Opening, growing: boolean): Playback {
  const [state] = useState(() => {
    const made = createState();
    playbackOf(reel, made).open(opening);
    return made;
  });
  const playback = useMemo(() => playbackOf(reel, state), [reel, state]);
  useEffect(() => playback.settle(), [playback]);

  const playing = state.playing.use();
  useEffect(() => {
    if (!playing) return;
    let before = performance.now();
    let frame = requestAnimationFrame(function advance() {
      const now = performance.now();
      playback.skip(Math.min(now - before, LONGEST_FRAME_MS) * playback.speed.get());
      before = now;
      if (!growing && playback.moment.get() >= playback.reel.axis.end) playback.playing.set(false);
      else frame = requestAnimationFrame(advance);
    });
    return () => cancelAnimationFrame(frame);
  }, [playing, playback, growing]);
  return playback;
}
