import { type SyntheticEvent, useEffect, useState } from "react";
import type { Recording } from "./choosing";
import { Feed, NOT_STARTED, type Progress } from "./feed";
import type { Moment, Shown, ToFrame } from "./messages";

type Connection = { frame: Window; post: (message: ToFrame) => void; feeds: Map<string, Feed> };

/** Keeps the frame that is given `onLoad` at a moment of a recording, and tells how that is going. */
export function useFrame({ id, source, event_count }: Recording, { at, playing, speed }: Omit<Moment, "recording">) {
  const [connection, setConnection] = useState<Connection>();
  const [refused, setRefused] = useState(false);
  const [shown, setShown] = useState<Shown>();
  const [progress, setProgress] = useState<Record<string, Progress>>({});
  const [tries, setTries] = useState(0);

  function onLoad({ currentTarget: { contentWindow: frame, contentDocument } }: SyntheticEvent<HTMLIFrameElement>) {
    // The player has made its inner frame by now, unless it was kept from loading.
    const started = Boolean(contentDocument?.querySelector("iframe"));
    setRefused(!started);
    if (!frame || !started) return;
    setConnection({ frame, post: (message) => frame.postMessage(message, location.origin), feeds: new Map() });
  }

  useEffect(() => {
    const listen = ({ source, data }: MessageEvent<Shown>) => source === connection?.frame && setShown(data);
    addEventListener("message", listen);
    return () => removeEventListener("message", listen);
  }, [connection]);

  useEffect(() => {
    connection?.post({ type: "show", recording: id, at, playing, speed });
  }, [connection, id, at, playing, speed]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: more events, or another try, are reasons to read on
  useEffect(() => {
    if (!connection) return;
    const feed = connection.feeds.get(id) ?? new Feed({ id, source }, connection.post);
    connection.feeds.set(id, feed);
    const loading = new AbortController();
    void feed.load(loading.signal, (now) => setProgress((all) => ({ ...all, [id]: now })));
    return () => loading.abort();
  }, [connection, id, source, event_count, tries]);

  return {
    onLoad,
    refused,
    shown: shown?.recording === id ? shown : undefined,
    progress: progress[id] ?? NOT_STARTED,
    retry: () => setTries(tries + 1),
  };
}
