/** What `POST /api/runs/{id}/browser-access` answers. The SDK needs only these fields of it. */
export type Grant = { token: string; control_url: string; stream_url: string; transport?: "websocket" | "polling" };

export type Tool =
  | "status"
  | "stream"
  | "screenshot"
  | "click"
  | "type"
  | "press_key"
  | "scroll"
  | "interrupt"
  | "resume"
  | "human_input"
  | "input"
  | "select_tab"
  | "close_tab"
  | "answer_dialog"
  | "select_option"
  | "upload"
  | "go_back"
  | "reload";

export type Key =
  | "Enter"
  | "Tab"
  | "Shift+Tab"
  | "Escape"
  | "Backspace"
  | "Delete"
  | "ArrowUp"
  | "ArrowDown"
  | "ArrowLeft"
  | "ArrowRight"
  | "Home"
  | "End"
  | "PageUp"
  | "PageDown"
  | "Space"
  | "ControlOrMeta+A";

/** In CSS pixels of the viewport, whatever the size of a frame. */
export type Point = { x: number; y: number };

export type Tab = { id: number; url: string; title: string; current: boolean };
export type Dialog = { type: string; message: string; default_value: string };
export type Checkpoint = { checkpoint_id: string; instructions: string; response_accepted: boolean };

export type Status = {
  /** `waiting_for_human_live` is a checkpoint, and `awaiting_input` any other request for input. */
  status: "running" | "waiting_for_human_live" | "awaiting_input" | "complete" | "failed" | "cancelled";
  intervention: { state: "requested" | "paused" | "resuming" } | null;
  human_action: Checkpoint | null;
  url: string;
  title: string;
  viewport: { width: number; height: number };
  tabs: Tab[];
  dialog: Dialog | null;
  /** Set while the page waits for files. */
  file_chooser: "one" | "many" | null;
  /** Which grant has control. */
  control: "mine" | "other" | null;
  /** Null while no run drives a sandbox's browser, which then counts as paused. */
  run_id: string | null;
  allowed_tools: Tool[];
  expires_at: string;
};

/** `data` is in Base64. */
export type Screenshot = { data: string; content_type: string; width: number; height: number };

export type Acknowledgement = Record<string, unknown>;

/** `modifiers` are bits: Alt 1, Control 2, Meta 4, Shift 8. `key` and `code` are the DOM's. */
export type BrowserInput =
  | (Point & {
      type: "pointer";
      action: "move" | "down" | "up";
      button?: "left" | "middle" | "right";
      click_count?: number;
      modifiers?: number;
    })
  | (Point & { type: "wheel"; delta_x: number; delta_y: number; modifiers?: number })
  | { type: "key"; action: "down" | "up"; key: string; code?: string; modifiers?: number }
  | { type: "text" | "paste"; text: string };

/** `disconnected` has given up for now, and `reconnect()` tries again. After `ended`, this grant opens nothing. */
export type Connection =
  | { state: "connecting" | "live" | "reconnecting" }
  | { state: "disconnected" | "ended"; code: string; message: string };

export type WatchOptions = {
  /** A JPEG. A page that does not change sends none, so keep the last. */
  onFrame?: (frame: Blob) => void;
  onStatus?: (status: Status) => void;
  onConnection?: (connection: Connection) => void;
};

export type Watch = { reconnect(): void; close(): void };
