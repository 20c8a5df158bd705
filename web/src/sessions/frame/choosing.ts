import type { Schemas } from "@/api/client";

export type Recording = Schemas["RecordingRow"];

export const hasBegun = ({ first_ms }: Recording, at: number) => first_ms !== null && first_ms <= at;
export const hasEnded = ({ last_ms }: Recording, at: number) => last_ms !== null && last_ms < at;

/** The recording that a moment falls in, an agent's browser before the workbench. Else the last to end, or the first. */
export function recordingAt(recordings: Recording[], at: number): Recording | undefined {
  const inOrder = recordings.toSorted((a, b) => (a.first_ms ?? 0) - (b.first_ms ?? 0));
  const begun = inOrder.filter((recording) => hasBegun(recording, at));
  const current = begun.filter((recording) => !hasEnded(recording, at));
  return (
    current.findLast(({ source }) => source === "agent") ??
    current.at(-1) ??
    begun.toSorted((a, b) => (a.last_ms ?? 0) - (b.last_ms ?? 0)).at(-1) ??
    inOrder.find(({ first_ms }) => first_ms !== null) ??
    inOrder[0]
  );
}
