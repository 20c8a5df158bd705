import type { Moment, Shown, ToFrame } from "../messages";
import { Stage } from "./stage";
import styles from "./stage.css?inline";
import { Tape } from "./tape";

// The frame shares the console's thread, so a long seek works in slices.
const SLICE_MS = 25;

document.head.append(Object.assign(document.createElement("style"), { textContent: styles }));

const stage = new Stage();
const tapes = new Map<string, Tape>();
let moment: Moment | undefined;
let nextSlice: number | undefined;
let lastSaid = "";

const tapeOf = (recording: string) => tapes.get(recording) ?? (tapes.set(recording, new Tape()).get(recording) as Tape);

function follow(): void {
  nextSlice = undefined;
  if (!moment) return;
  const tape = tapeOf(moment.recording);
  const { url, arrived } = stage.moveTo(tape, moment.at, performance.now() + SLICE_MS);
  if (arrived) stage.animateAt(moment.playing ? moment.speed : 0);
  else nextSlice = window.setTimeout(follow);
  const shown: Shown = { recording: moment.recording, url, seeking: !arrived, damaged: tape.damaged };
  if (JSON.stringify(shown) !== lastSaid) parent.postMessage(shown, location.origin);
  lastSaid = JSON.stringify(shown);
}

addEventListener("message", ({ source, origin, data }: MessageEvent<ToFrame>) => {
  if (source !== parent || origin !== location.origin) return;
  if (data.type === "add") tapeOf(data.recording).add(data.events);
  else if (data.type === "show") moment = data;
  if (nextSlice === undefined) follow();
});
