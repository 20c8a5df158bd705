/** What the pane and its frame say to each other. The frame holds no data but what it is sent. */

export type StoredEvent = { timestamp: number; data: unknown };
export type Moment = { recording: string; at: number; playing: boolean; speed: number };
export type ToFrame = ({ type: "show" } & Moment) | { type: "add"; recording: string; events: StoredEvent[] };

export type Shown = {
  recording: string;
  /** The address of the page on show, or null while there is none. */
  url: string | null;
  seeking: boolean;
  damaged: boolean;
};
