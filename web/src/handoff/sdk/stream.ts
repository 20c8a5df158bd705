import { PilothouseBrowserError } from "./error";
import { callTool, post } from "./http";
import type { Grant, Status, Watch, WatchOptions } from "./types";

const RETRY_MS = [250, 500, 1000, 2000, 4000, 8000];
// A connection that fails again at once has not recovered, and must not start the retries anew.
const SETTLED_MS = 5000;
const PING_MS = 5000;
const POLL_MS = { frame: 100, status: 500, timeout: 10_000 };
const FINAL = /^(ACCESS_|INVALID_TOKEN|ORIGIN_NOT_ALLOWED|TOOL_NOT_ALLOWED)/;

type Sink = Pick<WatchOptions, "onFrame" | "onStatus"> & { onReady: () => void };

const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
const isFinal = ({ code, status }: PilothouseBrowserError) => FINAL.test(code) || status === 401 || status === 403;

export function watch(grant: Grant, options: WatchOptions): Watch {
  let current = new AbortController();
  void follow(grant, options, current.signal);
  return {
    close: () => current.abort(),
    reconnect() {
      current.abort();
      current = new AbortController();
      void follow(grant, options, current.signal);
    },
  };
}

async function follow(grant: Grant, options: WatchOptions, signal: AbortSignal): Promise<void> {
  const { onConnection, onFrame, onStatus } = options;
  onConnection?.({ state: "connecting" });
  for (let failures = 0; !signal.aborted; failures += 1) {
    let liveSince = Number.POSITIVE_INFINITY;
    function onReady() {
      liveSince = Date.now();
      onConnection?.({ state: "live" });
    }
    const sink = { onFrame, onStatus, onReady };
    const error =
      (grant.transport !== "polling" && (await stream(grant, sink, signal))) || (await poll(grant, sink, signal));
    if (signal.aborted || !error) return;
    if (Date.now() - liveSince > SETTLED_MS) failures = 0;
    const [wait, { code, message }] = [RETRY_MS[failures], error];
    if (isFinal(error)) return onConnection?.({ state: "ended", code, message });
    if (!wait) return onConnection?.({ state: "disconnected", code, message });
    onConnection?.({ state: "reconnecting" });
    await pause(wait);
  }
}

/** Gives what ended the stream, or nothing if no WebSocket could be opened. */
function stream(grant: Grant, sink: Sink, signal: AbortSignal): Promise<PilothouseBrowserError | undefined> {
  return new Promise((resolve) => {
    const socket = new WebSocket(grant.stream_url);
    const listening = new AbortController();
    const until = { signal: listening.signal };
    let error: PilothouseBrowserError | undefined;
    let isReady = false;
    let wasHeard = true;
    // A still page sends no frames, so only an unanswered ping tells it from a dead connection.
    const pings = setInterval(() => {
      if (!wasHeard) return end();
      wasHeard = false;
      if (isReady) socket.send(JSON.stringify({ type: "ping" }));
    }, PING_MS);

    function end() {
      clearInterval(pings);
      listening.abort();
      socket.close();
      resolve(error);
    }

    function authenticate() {
      error = new PilothouseBrowserError("The connection to the live view was lost.", "CONNECTION_ERROR");
      socket.send(JSON.stringify({ type: "authenticate", token: grant.token }));
    }

    function receive({ data }: MessageEvent<string | ArrayBuffer>) {
      wasHeard = true;
      if (typeof data !== "string") return sink.onFrame?.(new Blob([data], { type: "image/jpeg" }));
      const { type, ...message } = JSON.parse(data);
      if (type === "error") error = new PilothouseBrowserError(message.error, message.code);
      if (type === "ready" || type === "status") sink.onStatus?.(message);
      if (type === "ready") {
        isReady = true;
        sink.onReady();
      }
    }

    socket.binaryType = "arraybuffer";
    socket.addEventListener("open", authenticate, until);
    socket.addEventListener("message", receive, until);
    socket.addEventListener("close", end, until);
    signal.addEventListener("abort", end, until);
  });
}

/** For a server that has no WebSockets, as under WSGI, or a proxy that passes none. Gives what ended it. */
async function poll(grant: Grant, sink: Sink, signal: AbortSignal): Promise<PilothouseBrowserError | undefined> {
  const url = new URL("frame", grant.control_url);
  let after: number | undefined;
  let statusDue = 0;
  try {
    for (let round = 0; !signal.aborted; round += 1) {
      const response = await post(url, grant.token, { after }, POLL_MS.timeout);
      const frame = response.status === 200 && (await response.blob());
      let status: Status | undefined;
      if (Date.now() >= statusDue) {
        status = await callTool<Status>(grant, "status").catch(unlessNotGranted);
        statusDue = status ? Date.now() + POLL_MS.status : Number.POSITIVE_INFINITY;
      }
      if (signal.aborted) return;
      if (status) sink.onStatus?.(status);
      if (!round) sink.onReady();
      if (frame) {
        after = Number(response.headers.get("X-Frame"));
        sink.onFrame?.(frame);
      }
      await pause(POLL_MS.frame);
    }
  } catch (error) {
    return error instanceof PilothouseBrowserError
      ? error
      : new PilothouseBrowserError(String(error), "CONNECTION_ERROR");
  }
}

function unlessNotGranted(error: PilothouseBrowserError): undefined {
  if (error.code !== "TOOL_NOT_ALLOWED") throw error;
}
