import type { Schemas } from "@/api/client";

type Entry = { kind: "rrweb"; timestamp: number; data: unknown };
type Post = (batch: { sent_at: number; recording_events: Entry[] }, keepalive: boolean) => Promise<unknown>;

const ENVELOPE_BYTES = 64;
// Browsers let requests of 64 KB in all outlive their page.
const OUTLIVING_BYTES = 60_000;
const MOST_WAITING_BYTES = 16 * 1024 * 1024;

/** Events that wait to be sent. They go in order, in batches within the server's limits, and stay until stored. */
export class Outbox {
  private waiting: { entry: Entry; bytes: number }[] = [];
  private sending: Promise<void> | undefined;

  constructor(
    private readonly limits: Schemas["RecordingLimits"],
    private readonly post: Post,
  ) {}

  get isFull(): boolean {
    return this.waiting.reduce((sum, { bytes }) => sum + bytes, 0) > MOST_WAITING_BYTES;
  }

  add(event: { timestamp: number }): void {
    const entry: Entry = { kind: "rrweb", timestamp: event.timestamp, data: event };
    this.waiting.push({ entry, bytes: new TextEncoder().encode(JSON.stringify(entry)).length + 1 });
  }

  clear(): void {
    this.waiting = [];
  }

  /** Sends what waits now, after any batch that is on its way. */
  send(): Promise<void> {
    const sending = (this.sending?.then(() => this.drain()) ?? this.drain()).finally(() => {
      if (this.sending === sending) this.sending = undefined;
    });
    this.sending = sending;
    return sending;
  }

  private async drain(): Promise<void> {
    for (let left = this.waiting.length; left > 0 && this.waiting.length; ) {
      const { entries, size } = this.nextBatch();
      await this.post({ sent_at: Date.now(), recording_events: entries }, size < OUTLIVING_BYTES);
      this.waiting.splice(0, entries.length);
      left -= entries.length;
    }
  }

  /** An event that is over the limit by itself goes alone, for the server to refuse and count. */
  private nextBatch(): { entries: Entry[]; size: number } {
    const entries: Entry[] = [];
    let size = ENVELOPE_BYTES;
    for (const { entry, bytes } of this.waiting.slice(0, this.limits.batch_events)) {
      if (entries.length && size + bytes > this.limits.batch_bytes) break;
      entries.push(entry);
      size += bytes;
    }
    return { entries, size };
  }
}
