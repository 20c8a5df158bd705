import { record } from "@rrweb/record";
import { ApiError, api, type Schemas } from "@/api/client";
import { SECRET } from "@/ui/secret";
import { Outbox } from "./outbox";

const BATCH_MS = 5000;
// A seek starts from the last whole snapshot.
const EVENTS_A_SNAPSHOT = 3000;
const LEFT_OUT = [...Object.keys(SECRET).map((name) => `[${name}]`), "input[type=hidden]", "meta[name*=csrf i]"];

type Options = { recordingId: string; limits: Schemas["RecordingLimits"]; onStopped: (refusal: Error) => void };

/** Records this page until the returned function is called, or the server refuses a batch for good. */
export function recordPage({ recordingId, limits, onStopped }: Options): () => void {
  const path = { recording_id: recordingId };
  const outbox = new Outbox(limits, (body, keepalive) =>
    api.post("/api/session_recordings/{recording_id}/events", { path, body, keepalive }),
  );
  const stopRrweb = record({
    emit: (event) => outbox.add(event),
    maskAllInputs: true,
    blockSelector: LEFT_OUT.join(),
    slimDOMOptions: { script: true, comment: true, headFavicon: true },
    checkoutEveryNth: EVENTS_A_SNAPSHOT,
  });
  const watching = new AbortController();
  const timer = setInterval(send, BATCH_MS);

  async function end(): Promise<void> {
    if (watching.signal.aborted) return;
    watching.abort();
    clearInterval(timer);
    stopRrweb?.();
    // The visit is over, so there is nobody to tell of a failure.
    await outbox.send().catch(() => undefined);
    await api.post("/api/session_recordings/{recording_id}/complete", { path, keepalive: true }).catch(() => undefined);
  }

  function send(): void {
    outbox.send().catch((error: Error) => {
      if (watching.signal.aborted) return;
      const mayPass = error instanceof ApiError && (error.status === 0 || error.status === 429 || error.status >= 500);
      if (mayPass && !outbox.isFull) return;
      outbox.clear();
      void end();
      onStopped(error);
    });
  }

  // A page that is closed gets no later chance.
  document.addEventListener("visibilitychange", () => document.hidden && send(), { signal: watching.signal });
  addEventListener("pagehide", send, { signal: watching.signal });
  // The first snapshot is too large to be sent from a page that is closing.
  send();
  return end;
}
