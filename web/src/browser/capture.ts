/** Records the page of an agent's browser. The browser host runs it before the page's own scripts. */
import { record } from "@rrweb/record";
import { maskValue, tidy } from "./tidying";

const BATCH_MS = 30;
const LONGEST_BATCH = 16_000_000;
// JSON.stringify escapes half of a surrogate pair, and no strict parser takes that.
const LONE_SURROGATE = /\\\\|\\ud[89a-f][0-9a-f]{2}/g;

type Timed = { at: number; type: number; data: unknown };

// A page may replace any of these later.
const send = (window as unknown as { __pilothouseRecorded: (batch: string) => Promise<void> }).__pilothouseRecorded;
const { stringify } = JSON;
const now = performance.now.bind(performance);
const later = setTimeout.bind(window);

let waiting: Timed[] = [];
let stop: (() => void) | undefined;

function flush() {
  if (waiting.length === 0) return;
  const sentAt = now();
  let batch = stringify(waiting.map(({ at, type, data }) => ({ age: sentAt - at, type, data })));
  waiting = [];
  if (batch.length > LONGEST_BATCH) return end();
  // A form may have put what was typed in the query, which rrweb repeats in each link that leads to this page.
  const { pathname, search } = location;
  if (search) batch = batch.replaceAll(stringify(pathname + search).slice(1, -1), () => pathname);
  send(batch.replace(LONE_SURROGATE, (found) => (found.length === 2 ? found : "\uFFFD"))).catch(() => {});
}

function begin() {
  stop ??= record({
    emit(event) {
      tidy(event);
      if (waiting.push({ at: now(), type: event.type, data: event.data }) === 1) later(flush, BATCH_MS);
    },
    // By tag, since `maskAllInputs` leaves out hidden inputs and the names of files.
    maskInputOptions: { input: true, textarea: true, select: true } as object,
    maskInputFn: maskValue,
    maskTextSelector: ':read-write, textarea, [contenteditable]:not([contenteditable="false"])',
    blockSelector:
      '[data-pilothouse-secret], [data-aa-secret], meta[name*="csrf" i], meta[name*="xsrf" i], meta[name*="token" i]',
    slimDOMOptions: true,
    checkoutEveryNms: 60_000,
    checkoutEveryNth: 2_000,
    sampling: { scroll: 100 },
    errorHandler: () => true,
  });
}

function end() {
  stop?.();
  stop = undefined;
}

function snapshot() {
  if (stop) record.takeFullSnapshot();
  else if (document.readyState !== "loading") begin();
}

// In a task of its own, so that whoever waits for the page to load does not wait for this too.
const beginSoon = () => later(begin);
if (document.readyState === "loading") addEventListener("DOMContentLoaded", beginSoon, { capture: true, once: true });
else beginSoon();
addEventListener("pagehide", flush, true);
Object.defineProperty(window, "__pilothouseCapture", { value: { snapshot, flush, end }, configurable: true });
