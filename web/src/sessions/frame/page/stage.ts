import { Replayer } from "@rrweb/replay";
import { defuse } from "./defuse";
import { showMask, showMasksIn } from "./masks";
import { META, type RrwebEvent, SNAPSHOT, type Start, type Tape } from "./tape";

/** rrweb's own seeking walks every event in one task, and its clock cannot follow ours. So we cast events ourselves. */
type Caster = { getCastFn(event: RrwebEvent, isSync: true): () => void; emitter: { emit(name: "flush"): void } };

const USUAL_SIZE = { width: 1280, height: 720 };
const MARGIN = 24;
const SCROLL = 3;
const INPUT = 5;
// An element that was left out of the recording.
const EMPTY_BOX = "[data-left-out] { background: rgb(128 128 128 / 20%) !important }";

/** Draws the page of a tape at a moment, scaled to fit the frame. */
export class Stage {
  // It needs one event to count time from.
  private readonly replayer = new Replayer([{ type: 1, timestamp: 0, data: {} }], {
    liveMode: true,
    useVirtualDom: false,
    mouseTail: false,
    triggerFocus: false,
    pauseAnimation: false,
    showWarning: false,
    insertStyleRules: [EMPTY_BOX],
  });
  private readonly caster = this.replayer as unknown as Caster;
  private size = USUAL_SIZE;
  private start: Start | undefined;
  private next = 0;
  // Scrolling lays the page out, so a seek applies only each element's last position.
  private readonly scrolls = new Map<unknown, RrwebEvent>();
  private rate: number | undefined;

  constructor() {
    this.replayer.iframe.title = "Recorded page";
    this.replayer.on("resize", (size) => this.fit(size as typeof USUAL_SIZE));
    addEventListener("resize", () => this.fit(this.size));
  }

  /** Goes as far towards the moment as it can by the deadline. */
  moveTo(tape: Tape, at: number, deadline: number): { url: string | null; arrived: boolean } {
    const span = tape.span(at);
    this.replayer.wrapper.hidden = !span;
    if (!span) return { url: null, arrived: true };
    const { start, end } = span;
    const url = String(start.meta?.data.href ?? "");
    if (start !== this.start || end < this.next) {
      if (!this.begin(tape, start)) return { url, arrived: false };
    } else if (end === this.next && !this.scrolls.size) return { url, arrived: true };
    while (this.next < end && performance.now() < deadline) {
      const event = tape.events[this.next++] as RrwebEvent;
      if (event.data.source === SCROLL) this.scrolls.set(event.data.id, event);
      else if (event.type !== SNAPSHOT) this.attempt(tape, () => this.cast(event));
    }
    if (this.next < end) return { url, arrived: false };
    for (const event of this.scrolls.values()) this.attempt(tape, () => this.cast(event));
    this.scrolls.clear();
    // Places the pointer and the selection.
    this.attempt(tape, () => this.caster.emitter.emit("flush"));
    this.rate = undefined;
    return { url, arrived: true };
  }

  /** Held still, a page shows where its transitions end: one that fades in would otherwise stay blank. */
  animateAt(rate: number): void {
    if (rate === this.rate) return;
    this.rate = rate;
    for (const animation of this.replayer.iframe.contentDocument?.getAnimations() ?? []) {
      const ends = Number.isFinite(animation.effect?.getComputedTiming().endTime);
      animation.playbackRate = ends ? rate || 1 : rate;
      if (ends && !rate) animation.finish();
    }
  }

  private begin(tape: Tape, start: Start): boolean {
    const { width, height } = start.meta?.data ?? {};
    const data = Number(width) > 0 && Number(height) > 0 ? { width, height } : USUAL_SIZE;
    this.cast({ type: META, timestamp: 0, data });
    const drawn = this.attempt(tape, () => this.cast(tape.events[start.index] as RrwebEvent));
    if (!drawn) tape.dropStart(start);
    this.scrolls.clear();
    this.rate = undefined;
    this.start = start;
    this.next = start.index + 1;
    return drawn;
  }

  private cast(event: RrwebEvent): void {
    defuse(event);
    this.caster.getCastFn(event, true)();
    const { source, id, text } = event.data;
    if (event.type === SNAPSHOT) showMasksIn(this.replayer.iframe.contentDocument);
    else if (source === INPUT) showMask(this.replayer.getMirror().getNode(Number(id)), text);
  }

  private attempt(tape: Tape, work: () => void): boolean {
    try {
      work();
      return true;
    } catch {
      tape.damaged = true;
      return false;
    }
  }

  private fit(size: typeof USUAL_SIZE): void {
    this.size = size;
    const scale = Math.min((innerWidth - MARGIN) / size.width, (innerHeight - MARGIN) / size.height, 1);
    this.replayer.wrapper.style.setProperty("--scale", String(Math.max(scale, 0)));
  }
}
