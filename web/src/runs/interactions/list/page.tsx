import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { MessagesSquare, SearchX } from "lucide-react";
import { useEffect } from "react";
import { useUrlState } from "@/lib/search";
import { formatMinutes } from "@/lib/time";
import { ConnectLink } from "@/traces/connect/link";
import { Button, buttonStyle } from "@/ui/button";
import { Snippet } from "@/ui/code";
import { Select } from "@/ui/field";
import { LiveIndicator } from "@/ui/live-indicator";
import { Page } from "@/ui/page";
import { Segmented } from "@/ui/segmented";
import { EmptyState, Loaded } from "@/ui/states";
import { interactionsQuery } from "../queries";
import { AgentSelect, Pager } from "./controls";
import { Lane } from "./lane";
import { lastPlace } from "./place";
import { InteractionTable } from "./table";

const SOURCES = [
  { value: "", label: "All" },
  { value: "platform", label: "Run here" },
  { value: "telemetry", label: "From traces" },
] as const;
const PERIODS = [60, 1440, 10_080, 43_200];

export default function InteractionsPage() {
  const [search] = useUrlState();
  const { agent_id, before } = search;
  const source = SOURCES.find(({ value }) => value === search.source)?.value || undefined;
  const minutes = Number(search.minutes) || undefined;
  const query = useQuery(interactionsQuery({ agent_id, source, minutes, before }));
  const place = JSON.stringify([agent_id, source, minutes, before]);
  useEffect(() => void Object.assign(lastPlace, { search }), [search]);

  return (
    <Page title="Interactions" beside={<LiveIndicator />} actions={<Filters />}>
      <div key={place} className="relative flex min-h-0 flex-1 flex-col overflow-y-auto">
        {!before && <Lane agentId={agent_id} />}
        <Loaded query={query}>
          {(page) =>
            page.interactions.length || page.next_before ? (
              <div>
                <InteractionTable page={page} />
                <Pager next={page.next_before} />
              </div>
            ) : agent_id || source || minutes || before ? (
              <NoMatch />
            ) : (
              <NoneYet />
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}

function Filters() {
  const [{ agent_id = "", source = "", minutes = "" }, update] = useUrlState();
  const set = (key: string, value: string) =>
    update({ [key]: value || undefined, before: undefined, waiting: undefined });
  const periods = new Set([...PERIODS, Number(minutes)].filter(Boolean));
  return (
    <>
      <Segmented label="Source" value={source} options={SOURCES} onChange={(value) => set("source", value)} />
      <AgentSelect value={agent_id} onChange={(id) => set("agent_id", id ?? "")} />
      <Select label="Active within" value={minutes} onChange={(event) => set("minutes", event.target.value)}>
        <option value="">Any time</option>
        {[...periods].map((period) => (
          <option key={period} value={period}>
            Last {formatMinutes(period)}
          </option>
        ))}
      </Select>
    </>
  );
}

function NoMatch() {
  const navigate = useNavigate();
  return (
    <EmptyState icon={SearchX} title="No interactions match">
      <Button onClick={() => navigate({ to: "/interactions" })}>Clear the filters</Button>
    </EmptyState>
  );
}

function NoneYet() {
  return (
    <EmptyState
      icon={MessagesSquare}
      title="No conversations yet"
      description="Talk to an agent in the workbench, or send your app's traces. Traces that carry the same conversation id read here as one conversation."
    >
      <Snippet code={'span.set_attribute("gen_ai.conversation.id", chat_id)'} />
      <Link to="/agents" className={buttonStyle({ variant: "primary" })}>
        Go to agents
      </Link>
      <ConnectLink />
    </EmptyState>
  );
}
