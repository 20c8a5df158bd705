import type { Query } from "@tanstack/react-query";
import { createStore } from "@/lib/store";
import { api, type Schemas, sessionEnded } from "./client";
import { queryClient } from "./query-client";

export type ServerEvent = Schemas["LiveEvent"];

const POLL_MS = 2000;
const BUSY_POLL_MS = 300;
const BUSY_FOR_MS = 10_000;

export const connected = createStore(true);

/** A query's `meta` that refetches it when an event of one of these types comes. */
export const refreshOn = (...types: string[]) => ({ refreshOn: (event: ServerEvent) => types.includes(event.type) });

const listeners = new Set<(event: ServerEvent) => void>();

/** For the few updates that a refetch cannot express. Returns the function that stops listening. */
export function onServerEvent(listener: (event: ServerEvent) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

const waiting = new WeakSet<Query>();

/** A fetch under way may predate the event, and restarting it would starve a slow query: let it end, then ask again. */
async function refresh(query: Query): Promise<void> {
  if (waiting.has(query)) return;
  waiting.add(query);
  await query.promise?.catch(() => undefined);
  waiting.delete(query);
  await queryClient.invalidateQueries({ queryKey: query.queryKey, exact: true });
}

/** Each working run's reply as far as it has streamed, by the run's id. A stream begins with what came before. */
export const drafts = createStore<Record<string, string>>({});

function dispatch(event: ServerEvent): void {
  if (event.type === "run_output" && event.id) {
    const { [event.id]: before = "", ...others } = drafts.get();
    const text = (event.offset ? before : "") + event.text;
    drafts.set(text ? { ...others, [event.id]: text } : others);
    return;
  }
  for (const query of queryClient.getQueryCache().getAll()) if (query.meta?.refreshOn?.(event)) void refresh(query);
  for (const listener of listeners) listener(event);
}

let cursor: number | undefined;
let busyUntil = 0;

async function pollEvents(signal?: AbortSignal): Promise<void> {
  const { events, last } = await api.get("/api/events/poll", { query: { after: cursor }, signal });
  cursor = last;
  const streaming = events.filter(({ type }) => type === "run_output");
  drafts.set(Object.fromEntries(streaming.map(({ id, text }) => [id, text])));
  events.forEach(dispatch);
  if (events.some(({ type }) => type.startsWith("run"))) busyUntil = Date.now() + BUSY_FOR_MS;
}

/** Called before the first page loads, so that nothing falls between its data and the stream. */
export const startEventCursor = (): Promise<void> => pollEvents();

function streamUntilBroken(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const source = new EventSource(api.url("/api/events", { query: { after: cursor } }));
    const close = () => {
      source.close();
      signal.removeEventListener("abort", close);
      resolve();
    };
    source.onmessage = (message) => {
      cursor = Number(message.lastEventId);
      dispatch(JSON.parse(message.data));
    };
    source.onerror = close;
    signal.addEventListener("abort", close);
  });
}

/** The log of events is short, so after a gap everything live is read again instead. */
async function catchUp(signal: AbortSignal): Promise<void> {
  cursor = undefined;
  await pollEvents(signal);
  for (const query of queryClient.getQueryCache().getAll()) if (query.meta?.refreshOn) void refresh(query);
}

async function follow(mode: "stream" | "poll", afterGap: boolean, signal: AbortSignal): Promise<void> {
  let behind = afterGap;
  while (!signal.aborted && !sessionEnded.get()) {
    try {
      if (behind) await catchUp(signal);
      connected.set(true);
      await (mode === "stream" ? streamUntilBroken(signal) : pollEvents(signal));
      behind = mode === "stream";
    } catch {
      if (!signal.aborted) connected.set(false);
      behind = true;
    }
    await new Promise((resolve) => setTimeout(resolve, !behind && Date.now() < busyUntil ? BUSY_POLL_MS : POLL_MS));
  }
}

/** Follows the server's events while the tab is visible. Returns the function that stops it. */
export function followEvents(mode: "stream" | "poll"): () => void {
  let current = new AbortController();
  const restart = (afterGap: boolean) => {
    current.abort();
    current = new AbortController();
    if (!document.hidden) void follow(mode, afterGap, current.signal);
  };
  const onVisibilityChange = () => restart(true);
  restart(false);
  document.addEventListener("visibilitychange", onVisibilityChange);
  return () => {
    current.abort();
    document.removeEventListener("visibilitychange", onVisibilityChange);
  };
}
