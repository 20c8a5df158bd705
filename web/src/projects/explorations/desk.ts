import { useEffect, useRef, useState } from "react";
import { clamp } from "@/lib/collections";
import { useUrlState } from "@/lib/search";
import { useDecisions } from "./decisions";
import type { Candidate, Review } from "./queries";
import { useSelection } from "./selection";

const ADDRESS_SETTLES_MS = 250;

function matches({ prompt, group, notes, expectations }: Candidate, query = ""): boolean {
  const text = [prompt, group, notes, ...expectations.tools].join("\n").toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

/** Keys come faster than the address can change, so the address follows. */
function useCursor() {
  const [search, update] = useUrlState();
  const [id, setId] = useState(Number(search.candidate) || undefined);
  const [path] = useState(location.pathname);
  useEffect(() => {
    const write = () => location.pathname === path && update({ candidate: id?.toString() }, { replace: true });
    const timer = setTimeout(write, ADDRESS_SETTLES_MS);
    return () => clearTimeout(timer);
  }, [id, path, update]);
  return [id, setId] as const;
}

/** What is shown, which candidate is at hand, and what can be done with it. */
export function useDesk(review: Review) {
  const [{ state, verdict, q }] = useUrlState();
  const decisions = useDecisions(review);
  const selection = useSelection(review, decisions.candidates);
  const [cursor, setCursor] = useCursor();
  const rejections = useRef<number[][]>([]);

  const shown = decisions.candidates.filter(
    (each) => (!state || each.state === state) && (!verdict || each.verdict === verdict) && matches(each, q),
  );
  const open = shown.filter((each) => each.state === "proposed");
  const current = cursor ? (shown.find(({ id }) => id >= cursor) ?? shown.at(-1)) : (open[0] ?? shown[0]);

  function settle({ id }: Candidate, to: "accepted" | "rejected") {
    void decisions.decide([id], to);
    if (to === "rejected") rejections.current.push([id]);
    setCursor((open.find((each) => each.id > id) ?? open.find((each) => each.id < id))?.id ?? id);
  }

  return {
    ...decisions,
    ...selection,
    shown,
    open,
    current,
    setCursor,
    settle,
    step(by: number) {
      if (current) setCursor(shown[clamp(shown.indexOf(current) + by, 0, shown.length - 1)]?.id);
    },
    rejectAll(ids: number[]) {
      rejections.current.push(ids);
      void decisions.decide(ids, "rejected");
    },
    undoRejection() {
      const last = rejections.current.pop() ?? [];
      const still = decisions.candidates.filter(({ id, state }) => state === "rejected" && last.includes(id));
      const ids = still.map(({ id }) => id);
      if (ids.length === 0) return;
      void decisions.decide(ids, "proposed");
      setCursor(ids[0]);
    },
  };
}

export type Desk = ReturnType<typeof useDesk>;
