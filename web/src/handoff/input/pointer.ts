import type { BrowserInput, Point, Status } from "../sdk";
import { modifiersOf } from "./keyboard";

const BUTTONS = ["left", "middle", "right"] as const;
const DOUBLE_CLICK_MS = 500;
const SLOP = { mouse: 4, finger: 10 };
const LINE_PIXELS = 40;

type Handlers = {
  push: (event: BrowserInput) => void;
  onPress: (event: PointerEvent) => void;
  mayHover: () => boolean;
};

const apart = (a: MouseEvent, b: MouseEvent) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

/** Relays the mouse and the wheel over a picture of the viewport. A finger scrolls by dragging and clicks by tapping. */
export function capturePointer(
  picture: HTMLElement,
  viewport: Status["viewport"],
  { push, onPress, mayHover }: Handlers,
  signal: AbortSignal,
): void {
  let pressed: PointerEvent | undefined;
  let isDown = false;
  let clicks = 0;
  let swiped: Point | undefined;

  function pointOf({ clientX, clientY }: MouseEvent): Point {
    const box = picture.getBoundingClientRect();
    const along = (share: number, length: number) => Math.min(Math.max(share * length, 0), length - 1);
    return {
      x: along((clientX - box.left) / box.width, viewport.width),
      y: along((clientY - box.top) / box.height, viewport.height),
    };
  }

  function button(action: "down" | "up", event: PointerEvent) {
    const which = { button: BUTTONS[pressed?.button ?? 0], click_count: clicks };
    push({ type: "pointer", action, ...pointOf(event), ...which, modifiers: modifiersOf(event) });
  }

  function down(event: PointerEvent) {
    if (!event.isPrimary || event.button >= BUTTONS.length) return;
    // A pointer event does not count clicks.
    const isRepeat =
      pressed?.button === event.button &&
      event.timeStamp - pressed.timeStamp < DOUBLE_CLICK_MS &&
      apart(pressed, event) <= SLOP.mouse;
    clicks = isRepeat ? Math.min(clicks + 1, 3) : 1;
    [pressed, isDown, swiped] = [event, true, undefined];
    picture.setPointerCapture(event.pointerId);
    onPress(event);
    if (event.pointerType !== "touch") button("down", event);
  }

  function move(event: PointerEvent) {
    if (!isDown && !mayHover()) return;
    const point = pointOf(event);
    if (event.pointerType !== "touch")
      return push({ type: "pointer", action: "move", ...point, modifiers: modifiersOf(event) });
    if (!event.isPrimary || !isDown || !pressed || (!swiped && apart(pressed, event) <= SLOP.finger)) return;
    const from = swiped ?? pointOf(pressed);
    push({ type: "wheel", ...pointOf(pressed), delta_x: from.x - point.x, delta_y: from.y - point.y });
    swiped = point;
  }

  function up(event: PointerEvent) {
    if (!event.isPrimary || !isDown) return;
    isDown = false;
    if (event.pointerType === "touch") {
      if (swiped || event.type === "pointercancel") return;
      button("down", event);
    }
    button("up", event);
  }

  function wheel(event: WheelEvent) {
    // With Control it is a pinch, which zooms the viewer itself.
    if (event.ctrlKey) return;
    event.preventDefault();
    const unit = [1, LINE_PIXELS, viewport.height][event.deltaMode] ?? 1;
    push({ type: "wheel", ...pointOf(event), delta_x: event.deltaX * unit, delta_y: event.deltaY * unit });
  }

  picture.addEventListener("pointerdown", down, { signal });
  picture.addEventListener("pointermove", move, { signal });
  picture.addEventListener("pointerup", up, { signal });
  picture.addEventListener("pointercancel", up, { signal });
  picture.addEventListener("wheel", wheel, { signal, passive: false });
  // These would take the focus from the field that takes the keys, or open this page's own menu.
  for (const type of ["mousedown", "contextmenu"])
    picture.addEventListener(type, (event) => event.preventDefault(), { signal });
}
