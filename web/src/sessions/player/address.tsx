import { useEffect, useEffectEvent, useRef, useState } from "react";
import { stringifySearch, useUrlState } from "@/lib/search";
import type { Opening, Playback } from "./playback";

const SETTLES_MS = 250;

function openingOf({ moment, currentKey, speed, reel }: Playback): Opening {
  const at = Math.floor(moment.get());
  const key = currentKey.get();
  const atStart = at === reel.axis.start && key === reel.steps[0]?.key;
  return {
    t: atStart ? undefined : String(at),
    entry: atStart || key === reel.lastBegunBy(at)?.key ? undefined : key,
    speed: speed.get() === 1 ? undefined : String(speed.get()),
  };
}

export const linkTo = (playback: Playback): string =>
  location.origin + location.pathname + stringifySearch(openingOf(playback));

/** Keeps the address at the moment shown, and follows an address that something else changed. */
export function Address({ playback }: { playback: Playback }) {
  const [{ t, entry, speed }, update] = useUrlState();
  const [path] = useState(location.pathname);
  const given = stringifySearch({ t, entry, speed });
  const written = useRef(given);

  const follow = useEffectEvent((query: string) => {
    if (query !== written.current && location.pathname === path) playback.open({ t, entry, speed });
    written.current = query;
  });
  useEffect(() => follow(given), [given]);

  const write = useEffectEvent(() => {
    const opening = openingOf(playback);
    // The page outlives its address while the next one loads.
    if (location.pathname !== path || stringifySearch(opening) === written.current) return;
    written.current = stringifySearch(opening);
    update(opening, { replace: true });
  });
  const moment = playback.moment.use();
  const shown = [playback.playing.use() || moment, playback.currentKey.use(), playback.speed.use()].join();
  // biome-ignore lint/correctness/useExhaustiveDependencies: it runs when what is shown has changed
  useEffect(() => {
    const timer = setTimeout(write, SETTLES_MS);
    return () => clearTimeout(timer);
  }, [shown]);
  return null;
}
