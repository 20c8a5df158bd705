import { callTool } from "./http";
import { watch } from "./stream";
import type {
  Acknowledgement,
  BrowserInput,
  Grant,
  Key,
  Point,
  Screenshot,
  Status,
  Tool,
  Watch,
  WatchOptions,
} from "./types";

/** A run's browser, as far as one grant allows. A refusal is thrown as a `PilothouseBrowserError`. */
export class PilothouseBrowser {
  readonly #grant: Grant;
  // A series of its own, which no reload and no second tab with the same grant can disturb.
  #seq = Math.floor(Math.random() * 2 ** 32) * 2 ** 20;

  constructor(grant: Grant) {
    if (!grant?.token || !grant.control_url) throw new TypeError("Pass the whole grant that your backend was given.");
    this.#grant = { ...grant };
  }

  status(): Promise<Status> {
    return this.#call("status");
  }

  screenshot(): Promise<Screenshot> {
    return this.#call("screenshot");
  }

  /** Follows frames and status, and reconnects a bounded number of times. It needs the tool `stream`. */
  watch(options: WatchOptions): Watch {
    return watch(this.#grant, options);
  }

  /** Asks the agent to pause. It has paused once `status()` gives `intervention.state` as `paused`. */
  interrupt(): Promise<Acknowledgement> {
    return this.#call("interrupt");
  }

  resume(guidance?: string): Promise<Acknowledgement> {
    return this.#call("resume", { guidance });
  }

  humanInput(checkpointId: string, response: string): Promise<Acknowledgement> {
    return this.#call("human_input", { checkpoint_id: checkpointId, response });
  }

  click(target: { selector: string } | Point): Promise<Acknowledgement> {
    return this.#call("click", target);
  }

  /** With a CSS selector it replaces that field's value. Without, the text goes where the focus is. */
  type(text: string, selector?: string): Promise<Acknowledgement> {
    return this.#call("type", { text, selector });
  }

  pressKey(key: Key): Promise<Acknowledgement> {
    return this.#call("press_key", { key });
  }

  scroll(deltaY: number, deltaX?: number): Promise<Acknowledgement> {
    return this.#call("scroll", { delta_y: deltaY, delta_x: deltaX });
  }

  /** Batches apply in the order of these calls, even if their requests overtake each other. */
  input(events: BrowserInput[]): Promise<Acknowledgement> {
    return this.#call("input", { seq: this.#seq++, events });
  }

  selectOption(selector: string, values: string | string[]): Promise<Acknowledgement> {
    return this.#call("select_option", { selector, values: [values].flat() });
  }

  /** To the file input that the selector names, or else to the chooser that is open. No files dismisses that. */
  async upload(files: Iterable<File>, selector?: string): Promise<Acknowledgement> {
    return this.#call("upload", { files: await Promise.all(Array.from(files, encoded)), selector });
  }

  answerDialog(accept: boolean, text?: string): Promise<Acknowledgement> {
    return this.#call("answer_dialog", { accept, text });
  }

  selectTab(tab: number): Promise<Acknowledgement> {
    return this.#call("select_tab", { tab });
  }

  closeTab(tab: number): Promise<Acknowledgement> {
    return this.#call("close_tab", { tab });
  }

  goBack(): Promise<Acknowledgement> {
    return this.#call("go_back");
  }

  reload(): Promise<Acknowledgement> {
    return this.#call("reload");
  }

  #call<Result>(tool: Tool, given?: object): Promise<Result> {
    return callTool(this.#grant, tool, given);
  }
}

const PIECE = 0x4000;

async function encoded(file: File): Promise<{ name: string; content_type: string; data: string }> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  let binary = "";
  for (let at = 0; at < bytes.length; at += PIECE) binary += String.fromCharCode(...bytes.subarray(at, at + PIECE));
  return { name: file.name, content_type: file.type || "application/octet-stream", data: btoa(binary) };
}
