import { useEffect, useMemo, useRef, useState } from "react";
import { sendBasic } from "../input/basic";
import { createRelay } from "../input/relay";
import { type Connection, type Grant, PilothouseBrowser, type Status, type Tool, type Watch } from "../sdk";

const HIDDEN_MS = 60_000;

export type Session = ReturnType<typeof useSession>;

/** One grant's view of a browser: its connection, status and picture, and the way to command it. */
export function useSession(grant: Grant | undefined) {
  const browser = useMemo(() => grant && new PilothouseBrowser(grant), [grant]);
  const canvas = useRef<HTMLCanvasElement>(null);
  const watching = useRef<Watch>(undefined);
  const [connection, setConnection] = useState<Connection>({ state: "connecting" });
  const [status, setStatus] = useState<Status>();
  const [picture, setPicture] = useState<"none" | "old" | "current">("none");
  const [error, setError] = useState<Error>();
  const [isBusy, setBusy] = useState(false);
  const isWatched = useIsWatched();

  useEffect(() => {
    if (!browser || !isWatched) return;
    const painter = createPainter(canvas, () => setPicture("current"));
    function onConnection(next: Connection) {
      setConnection(next);
      if (next.state === "live") return;
      painter.discard();
      setPicture((was) => (was === "none" ? was : "old"));
    }
    const watch = browser.watch({ onFrame: painter.paint, onStatus: setStatus, onConnection });
    watching.current = watch;
    return () => {
      watch.close();
      onConnection({ state: "connecting" });
    };
  }, [browser, isWatched]);

  const granted = status?.allowed_tools.join() ?? "";
  const tools = useMemo(() => granted.split(",") as Tool[], [granted]);
  const relay = useMemo(
    () =>
      browser &&
      createRelay(
        (events) => (tools.includes("input") ? browser.input(events) : sendBasic(browser, tools, events)),
        setError,
      ),
    [browser, tools],
  );

  /** Says whether the command was accepted. */
  async function command(run: (browser: PilothouseBrowser) => Promise<unknown>): Promise<boolean> {
    if (!browser) return false;
    setBusy(true);
    setError(undefined);
    try {
      await relay?.drained();
      await run(browser);
      return true;
    } catch (raised) {
      setError(raised as Error);
      return false;
    } finally {
      setBusy(false);
    }
  }

  const isLive = connection.state === "live";
  const checkpoint = isLive && status?.human_action?.response_accepted === false ? status.human_action : undefined;
  const isPaused = isLive && status?.intervention?.state === "paused";
  const isHeldByOther = status?.control === "other";
  const mayAct = (isPaused || checkpoint !== undefined) && !isHeldByOther;
  return {
    canvas,
    connection,
    status,
    picture,
    relay,
    command,
    error,
    dismissError: () => setError(undefined),
    reconnect: () => watching.current?.reconnect(),
    isBusy,
    isLive,
    isPaused,
    isHeldByOther,
    checkpoint,
    has: (tool: Tool) => tools.includes(tool),
    /** Whether a tool that changes the page would be accepted now. */
    may: (tool: Tool) => mayAct && tools.includes(tool),
  };
}

/** A forgotten tab must not keep a paused run's browser from being freed. */
function useIsWatched(): boolean {
  const [isWatched, setWatched] = useState(true);
  useEffect(() => {
    let timer: number | undefined;
    function note() {
      clearTimeout(timer);
      if (document.hidden) timer = window.setTimeout(() => setWatched(false), HIDDEN_MS);
      else setWatched(true);
    }
    note();
    document.addEventListener("visibilitychange", note);
    return () => {
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", note);
    };
  }, []);
  return isWatched;
}

/** Decodes one frame at a time, and skips to the newest. */
function createPainter(canvas: { current: HTMLCanvasElement | null }, onPainted: () => void) {
  let newest: Blob | undefined;
  let isPainting = false;

  async function paint(frame: Blob) {
    newest = frame;
    if (isPainting) return;
    isPainting = true;
    for (let shown: Blob | undefined; newest && newest !== shown; ) {
      shown = newest;
      const bitmap = await createImageBitmap(shown).catch(() => undefined);
      if (!bitmap || !newest || !canvas.current) continue;
      const { width, height } = bitmap;
      if (canvas.current.width !== width || canvas.current.height !== height)
        Object.assign(canvas.current, { width, height });
      canvas.current.getContext("2d")?.drawImage(bitmap, 0, 0);
      bitmap.close();
      onPainted();
    }
    isPainting = false;
  }

  function discard() {
    newest = undefined;
  }

  return { paint, discard };
}
