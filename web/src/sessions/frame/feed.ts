import { api, type Schemas } from "@/api/client";
import type { Recording } from "./choosing";
import type { ToFrame } from "./messages";

type Row = Schemas["EventsRow"];
export type Progress = { through: number; complete: boolean; damaged: boolean; error?: Error };

// Reading and posting a page of this many events does not hold up a frame of the animation for long.
const EVENTS_A_PAGE = 4000;
const MOST_ROWS = 100;
export const NOT_STARTED: Progress = { through: 0, complete: false, damaged: false };

const ownClock = (row: Row) => Number((row.events[0]?.data as { timestamp?: number } | null)?.timestamp);

/** Reads one recording's events a page at a time, and posts them to the frame. It carries on from where it stopped. */
export class Feed {
  private progress = NOT_STARTED;
  private after: string | undefined;
  private limit = 4;
  // The last page has no cursor, so it is read again when the recording grows.
  private readonly posted = new Set<number>();

  constructor(
    private readonly recording: Pick<Recording, "id" | "source">,
    private readonly post: (message: ToFrame) => void,
  ) {}

  async load(signal: AbortSignal, onProgress: (progress: Progress) => void): Promise<void> {
    try {
      onProgress(this.progress);
      do {
        await this.loadPage(signal);
        onProgress(this.progress);
      } while (!this.progress.complete);
    } catch (error) {
      if (!signal.aborted) onProgress({ ...this.progress, error: error as Error });
    }
  }

  private async loadPage(signal: AbortSignal): Promise<void> {
    const { id, source } = this.recording;
    const page = await api.get("/api/session_recordings/{recording_id}/events", {
      path: { recording_id: id },
      query: { limit: this.limit, after: this.after },
      signal,
    });
    signal.throwIfAborted();
    const rows = page.events.filter((row) => !this.posted.has(row.id));
    // A batch that was slow on its way is stored later than it happened, and may change places with the next.
    if (source === "dashboard") rows.sort((a, b) => ownClock(a) - ownClock(b) || 0);
    const events = rows.flatMap((row) => row.events);
    for (const row of rows) this.posted.add(row.id);
    this.post({ type: "add", recording: id, events });
    this.after = page.next_after ?? this.after;
    const fitting = Math.ceil((EVENTS_A_PAGE * rows.length) / (events.length || 1));
    this.limit = Math.min(fitting || MOST_ROWS, MOST_ROWS);
    this.progress = {
      through: Math.max(this.progress.through, ...rows.map((row) => row.last_ms)),
      complete: !page.has_more,
      damaged: this.progress.damaged || rows.some((row) => row.damaged),
    };
  }
}
