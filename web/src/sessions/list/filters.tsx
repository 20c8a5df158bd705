import { UserRound } from "lucide-react";
import { type Search, useUrlState } from "@/lib/search";
import { AgentSelect } from "@/runs/interactions/list/controls";
import { TimeRange } from "@/traces/filters/time-range";
import { Button } from "@/ui/button";
import { Select } from "@/ui/field";
import { Segmented } from "@/ui/segmented";

const SOURCES = [
  { value: "", label: "All" },
  { value: "dashboard", label: "Conversations" },
  { value: "evaluation", label: "Evaluations" },
  { value: "agent", label: "Recordings" },
];

export function Filters() {
  const [search, update] = useUrlState();
  const [source = "", outcome = "", user] = [search.source, search.outcome, search.user].map((value) =>
    value?.trim().toLowerCase(),
  );
  const set = (changes: Search) => update({ ...changes, before: undefined });
  return (
    <>
      <Segmented label="Source" value={source} options={SOURCES} onChange={(to) => set({ source: to || undefined })} />
      <AgentSelect value={search.agent_id} onChange={(agent_id) => set({ agent_id })} />
      <Select label="Outcome" value={outcome} onChange={(event) => set({ outcome: event.target.value || undefined })}>
        <option value="">Any outcome</option>
        <option value="failed">Failed</option>
        <option value="passed">Passed</option>
      </Select>
      <TimeRange
        range={{ minutes: search.minutes, since: search.from, until: search.to }}
        onChange={({ minutes, since, until }) => set({ minutes, from: since, to: until })}
      />
      <Button
        icon={UserRound}
        title="Sessions that ran for you, and recordings that you made"
        aria-pressed={user === "me"}
        onClick={() => set({ user: user === "me" ? undefined : "me" })}
      >
        Mine
      </Button>
    </>
  );
}
