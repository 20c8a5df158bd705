import { countUpTo } from "@/lib/collections";
import type { StoredEvent } from "../messages";

export const SNAPSHOT = 2;
const CHANGE = 3;
export const META = 4;

export type RrwebEvent = { type: number; timestamp: number; data: Record<string, unknown> };
/** A place that playing can start from: a whole snapshot, and the event before it that gives its address and size. */
export type Start = { index: number; meta: RrwebEvent | undefined };

/** One recording's events, as far as they have loaded. */
export class Tape {
  readonly events: RrwebEvent[] = [];
  damaged = false;
  private starts: Start[] = [];
  private meta: RrwebEvent | undefined;

  add(stored: StoredEvent[]): void {
    for (const { timestamp, data } of stored) {
      const event = data as RrwebEvent | null;
      if (typeof event?.type !== "number" || typeof event.data !== "object" || !event.data) {
        this.damaged = true;
        continue;
      }
      // Each batch's clock is corrected by itself, so neighbours may overlap. Their order matters more.
      event.timestamp = Math.max(timestamp, this.events.at(-1)?.timestamp ?? 0);
      if (event.type === META) this.meta = event;
      if (event.type === SNAPSHOT) this.starts.push({ index: this.events.length, meta: this.meta });
      if (event.type === SNAPSHOT || event.type === CHANGE) this.events.push(event);
    }
  }

  /** The events that make the page of a moment. Before the first page, that is the first page. */
  span(at: number): { start: Start; end: number } | undefined {
    const end = countUpTo(this.events, at, ({ timestamp }) => timestamp);
    const start = this.starts.findLast(({ index }) => index < end);
    const first = this.starts[0];
    return start ? { start, end } : first && { start: first, end: first.index + 1 };
  }

  /** Forgets a snapshot that cannot be drawn, so that the page before it plays on. */
  dropStart(start: Start): void {
    this.starts = this.starts.filter((other) => other !== start);
  }
}
