import { createStore } from "@/lib/store";
import type { Candidate, Review } from "./queries";

// By exploration, so that it outlasts a visit to a replay.
const choices = createStore<Record<string, Record<number, boolean>>>({});

/** The open candidates that are selected: the server's choice, but for those that the person has ticked or cleared. */
export function useSelection({ exploration, preselected_ids }: Review, candidates: Candidate[]) {
  const own = choices.use()[exploration.id] ?? {};
  const offered = new Set(preselected_ids);
  const chosen = candidates.filter(({ id, state }) => state === "proposed" && (own[id] ?? offered.has(id)));
  return {
    selected: new Set(chosen.map(({ id }) => id)),
    select(ids: number[], isSelected: boolean) {
      const now = choices.get();
      const changes = Object.fromEntries(ids.map((id) => [id, isSelected]));
      choices.set({ ...now, [exploration.id]: { ...now[exploration.id], ...changes } });
    },
  };
}
