import type { BrowserInput } from "../sdk";

const DOUBLE_ESCAPE_MS = 600;
const INPUT_METHOD = 229;
const SHIFT = 8;
const EDITS: Record<string, string> = {
  deleteContentBackward: "Backspace",
  deleteContentForward: "Delete",
  insertLineBreak: "Enter",
};

export const modifiersOf = (event: KeyboardEvent | MouseEvent): number =>
  Number(event.altKey) | (Number(event.ctrlKey) << 1) | (Number(event.metaKey) << 2) | (Number(event.shiftKey) << 3);

/** On a layout without Latin letters, a shortcut goes by the key's place. */
const isShortcut = ({ ctrlKey, metaKey, altKey, key, code }: KeyboardEvent, letter: string) =>
  (ctrlKey || metaKey) && !altKey && (/^[a-z]$/i.test(key) ? key : code.replace("Key", "")).toLowerCase() === letter;

const isPaste = (event: KeyboardEvent) => isShortcut(event, "v") || (event.shiftKey && event.key === "Insert");

/** AltGr, and Option on a Mac, choose a character and are no shortcut. */
const isChosenCharacter = (event: KeyboardEvent) =>
  [...event.key].length === 1 &&
  (event.getModifierState("AltGraph") || (event.altKey && !event.metaKey && /Mac|iP/.test(navigator.platform)));

/**
 * Relays what is typed into a hidden field. A key that the browser names goes as a key, and never reaches the field.
 * All else, as from an input method, is let into the field and goes from there as text. So nothing goes twice.
 */
export function captureKeyboard(
  field: HTMLTextAreaElement,
  push: (event: BrowserInput) => void,
  onLeave: () => void,
  signal: AbortSignal,
): void {
  const held = new Map<string, string>();
  let escapedAt = Number.NEGATIVE_INFINITY;
  // What is copied there stays in the page's own clipboard, which is the newer one until the focus leaves.
  let wasCopiedInPage = false;

  function release(code: string, modifiers = 0) {
    const key = held.get(code);
    if (held.delete(code) && key) push({ type: "key", action: "up", key, code, modifiers });
  }

  function releaseAll() {
    for (const code of [...held.keys()]) release(code);
  }

  function keyDown(event: KeyboardEvent) {
    // The page's own hotkeys are not meant.
    event.stopPropagation();
    const { key, code } = event;
    if (event.isComposing || event.keyCode === INPUT_METHOD || /^(Dead|Process|Unidentified)$/.test(key)) return;
    if (isPaste(event) && !wasCopiedInPage) return;
    wasCopiedInPage ||= isShortcut(event, "c") || isShortcut(event, "x");
    event.preventDefault();
    if (key === "Escape" && event.timeStamp - escapedAt < DOUBLE_ESCAPE_MS) return onLeave();
    escapedAt = key === "Escape" ? event.timeStamp : Number.NEGATIVE_INFINITY;
    held.set(code, key);
    const modifiers = modifiersOf(event) & (isChosenCharacter(event) ? SHIFT : ~0);
    push({ type: "key", action: "down", key, code, modifiers });
  }

  function keyUp(event: KeyboardEvent) {
    release(event.code, modifiersOf(event));
    // A Mac reports no key as released while Command is down.
    if (event.key === "Meta") releaseAll();
  }

  function blur() {
    releaseAll();
    wasCopiedInPage = false;
  }

  function edit(event: InputEvent) {
    const key = EDITS[event.inputType];
    if (!key || event.isComposing) return;
    event.preventDefault();
    for (const action of ["down", "up"] as const) push({ type: "key", action, key, code: key });
  }

  function takeText(event: Event) {
    if ((event as InputEvent).isComposing || !field.value) return;
    push({ type: "text", text: field.value });
    field.value = "";
  }

  function paste(event: ClipboardEvent) {
    event.preventDefault();
    const text = event.clipboardData?.getData("text/plain");
    if (text) push({ type: "paste", text });
  }

  field.addEventListener("keydown", keyDown, { signal });
  field.addEventListener("keyup", keyUp, { signal });
  field.addEventListener("blur", blur, { signal });
  field.addEventListener("beforeinput", edit, { signal });
  field.addEventListener("input", takeText, { signal });
  field.addEventListener("compositionend", takeText, { signal });
  field.addEventListener("paste", paste, { signal });
}
