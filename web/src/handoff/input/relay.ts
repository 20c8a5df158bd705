import type { BrowserInput } from "../sdk";

const MOVE_MS = 25;
const LARGEST_BATCH = 50;
// A drag keeps its path, up to this many points behind.
const LONGEST_PATH = 12;
const LONGEST_SCROLL = 10_000;

const summed = (a: number, b: number) => Math.min(Math.max(a + b, -LONGEST_SCROLL), LONGEST_SCROLL);
const isMove = (event: BrowserInput | undefined) => event?.type === "pointer" && event.action === "move";

/** Sends events in order. Moves go only when nothing else is under way, and nothing waits for them. */
export function createRelay(send: (events: BrowserInput[]) => Promise<unknown>, onError: (error: Error) => void) {
  const queue: BrowserInput[] = [];
  let deeds: Promise<unknown> | undefined;
  let isMoving = false;
  let isDragging = false;

  function flush() {
    if (deeds || !queue.length) return;
    if (!queue.every(isMove)) {
      deeds = send(queue.splice(0, LARGEST_BATCH))
        .catch((error) => {
          // What followed was aimed at a page on which this had happened.
          queue.length = 0;
          onError(error);
        })
        .then(() => {
          deeds = undefined;
          flush();
        });
    } else if (!isMoving) {
      isMoving = true;
      void Promise.allSettled([send(queue.splice(0)), new Promise((done) => setTimeout(done, MOVE_MS))]).then(() => {
        isMoving = false;
        flush();
      });
    }
  }

  function push(event: BrowserInput) {
    const last = queue.at(-1);
    if (event.type === "pointer" && event.action !== "move") isDragging = event.action === "down";
    if (event.type === "wheel" && last?.type === "wheel") {
      Object.assign(last, event, {
        delta_x: summed(last.delta_x, event.delta_x),
        delta_y: summed(last.delta_y, event.delta_y),
      });
    } else {
      if (isMove(event) && isMove(last) && (!isDragging || queue.length >= LONGEST_PATH)) queue.pop();
      queue.push(event);
    }
    flush();
  }

  /** Resolves when all but moves has been applied, so that a hand-back cannot overtake the last keys. */
  async function drained() {
    while (deeds) await deeds;
  }

  return { push, drained };
}
