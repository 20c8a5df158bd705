import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Plus, SearchX } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api/console";
import { formatCount, plural } from "@/lib/format";
import { useStepping } from "@/lib/hotkeys";
import { useUrlState } from "@/lib/search";
import { Button, buttonStyle } from "@/ui/button";
import { Select } from "@/ui/field";
import { FilterBar, Page } from "@/ui/page";
import { SearchField } from "@/ui/search-field";
import { EmptyState, Loaded } from "@/ui/states";
import { STATUSES } from "../identity";
import { type AgentCard, type CardFilter, cardsQuery } from "../queries";
import { Card } from "./card";
import { FirstAgent } from "./first-agent";

const SORTS = {
  recent: "Recently changed",
  popular: "Most runs",
  longest: "Slowest",
  cost: "Highest cost",
  tokens: "Most tokens",
};
const STEP = 60;

const isObserved = (agent: AgentCard) => Number(agent.status === "observed");

export default function AgentsPage() {
  const [search, update] = useUrlState();
  const { q, status, provider, sort } = search;
  const query = useQuery(cardsQuery({ q, status, provider, sort } as CardFilter));
  const mayEdit = useCan("edit_agents");
  const meta = query.data?.meta;
  const none = meta && Object.keys(meta.statuses).length === 0;
  const choose = (key: string) => (event: { target: { value: string } }) =>
    update({ [key]: event.target.value || undefined });
  const create = mayEdit && (
    <Link to="/agents/new" className={buttonStyle({ variant: "primary" })}>
      <Plus />
      New agent
    </Link>
  );

  return (
    <Page title="Agents" actions={create}>
      {!none && (
        <FilterBar>
          <SearchField
            label="Search agents"
            placeholder="Search by name, description or model"
            value={q ?? ""}
            onChange={(text) => update({ q: text || undefined }, { replace: true })}
          />
          <Select label="Status" value={status ?? ""} onChange={choose("status")}>
            <option value="">Not archived</option>
            {Object.entries(STATUSES).map(([value, { label }]) => (
              <option key={value} value={value}>
                {label} ({meta?.statuses[value] ?? 0})
              </option>
            ))}
          </Select>
          <Select label="Provider" value={provider ?? ""} onChange={choose("provider")}>
            <option value="">Any provider</option>
            {meta?.providers.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </Select>
          <Select label="Sort" value={sort ?? "recent"} onChange={choose("sort")}>
            {Object.entries(SORTS).map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </Select>
          <p className="ml-auto text-sm text-muted max-lg:hidden">Figures are for the last 30 days</p>
        </FilterBar>
      )}
      <div className="relative flex min-h-0 flex-1 flex-col overflow-y-auto">
        <Loaded query={query}>
          {({ agents, filter }) => {
            if (none) return <FirstAgent mayEdit={mayEdit} />;
            const shown = agents.filter((agent) => filter.status || agent.status !== "archived");
            if (!shown.length) return <NoMatch archived={agents.length} />;
            // Every trace makes an observed agent the most recent, which would bury the ones being built.
            if (!filter.sort || filter.sort === "recent") shown.sort((a, b) => isObserved(a) - isObserved(b));
            return <Cards key={JSON.stringify(filter)} agents={shown} />;
          }}
        </Loaded>
      </div>
    </Page>
  );
}

function Cards({ agents }: { agents: AgentCard[] }) {
  // Figures change as runs come, but cards keep their places until the sort or a filter does.
  const [places] = useState(() => new Map(agents.map((agent, place) => [agent.id, place])));
  const [limit, setLimit] = useState(STEP);
  const ordered = agents.toSorted((a, b) => (places.get(a.id) ?? -1) - (places.get(b.id) ?? -1));
  const list = useStepping();
  return (
    <div className="space-y-3 p-4">
      <ul
        ref={list}
        aria-label="Agents"
        className="grid grid-cols-[repeat(auto-fill,minmax(min(23rem,100%),1fr))] gap-3"
      >
        {ordered.slice(0, limit).map((agent) => (
          <Card key={agent.id} agent={agent} />
        ))}
      </ul>
      {agents.length > limit && (
        <Button onClick={() => setLimit(limit + STEP)}>Show more ({formatCount(agents.length - limit)} left)</Button>
      )}
    </div>
  );
}

function NoMatch({ archived }: { archived: number }) {
  const [{ q, status, provider }, update] = useUrlState();
  return (
    <EmptyState icon={SearchX} title="No agents match" description="Try other words, or another status or provider.">
      {(q || status || provider) && (
        <Button onClick={() => update({ q: undefined, status: undefined, provider: undefined })}>
          Clear the search and filters
        </Button>
      )}
      {archived > 0 && (
        <Button onClick={() => update({ status: "archived" })}>Show {plural(archived, "archived agent")}</Button>
      )}
    </EmptyState>
  );
}
