import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { ChevronLeft, ChevronRight, ListX, RefreshCw, X } from "lucide-react";
import { formatCount, plural } from "@/lib/format";
import { type Search, useUrlState } from "@/lib/search";
import { Button, buttonStyle, IconButton } from "@/ui/button";
import { Select } from "@/ui/field";
import { Card } from "@/ui/page";
import { EmptyState, Loaded } from "@/ui/states";
import { type Agent, agentRunsQuery, type RunFilter } from "../queries";
import { RunTable } from "./run-table";

const CHOICES = {
  status: {
    "": "Any status",
    complete: "Complete",
    failed: "Failed",
    awaiting_input: "Waiting for input",
    running: "Running",
    pending: "Queued",
    cancelled: "Cancelled",
  },
  source: { "": "Any source", dashboard: "Run here", reported: "From traces" },
  sort: { "": "Newest", longest: "Slowest", cost: "Highest cost", tokens: "Most tokens" },
};
const NO_DAYS = { since: undefined, through: undefined };

export function RunsTab({ agent }: { agent: Agent }) {
  const [search, update] = useUrlState();
  const { status, source, sort, since, through } = search;
  const page = Number(search.page) || 1;
  const query = useQuery(agentRunsQuery(agent.id, { status, source, sort, since, through, page } as RunFilter));
  const meta = query.data?.meta;
  const narrow = (changes: Search) => update({ ...changes, page: undefined });
  const turn = (by: number) => () => update({ page: String(page + by) });

  return (
    <div className="space-y-3">
      <div className="flex flex-wrap items-center gap-2">
        {Object.entries(CHOICES).map(([key, options]) => (
          <Select
            key={key}
            label={`Run ${key}`}
            value={search[key] ?? ""}
            onChange={({ target }) => narrow({ [key]: target.value || undefined })}
          >
            {Object.entries(options).map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </Select>
        ))}
        {since && (
          <Button title="Show runs of any day" onClick={() => narrow(NO_DAYS)}>
            {through === since ? "On" : "Since"} {since} UTC
            <X />
          </Button>
        )}
        {meta && (
          <div className="ml-auto flex items-center gap-1 text-sm text-muted tabular-nums">
            <span className="pr-1">
              {plural(meta.total, "run")}
              {meta.last_page > 1 && ` · page ${formatCount(page)} of ${formatCount(meta.last_page)}`}
            </span>
            <IconButton icon={RefreshCw} label="Look for new runs" onClick={() => query.refetch()} />
            <IconButton icon={ChevronLeft} label="Previous page" disabled={page <= 1} onClick={turn(-1)} />
            <IconButton icon={ChevronRight} label="Next page" disabled={page >= meta.last_page} onClick={turn(1)} />
          </div>
        )}
      </div>
      <Card>
        <Loaded query={query}>
          {({ runs }) => {
            if (runs.length) return <RunTable label="Runs" runs={runs} />;
            return status || source || since || page > 1 ? (
              <EmptyState icon={ListX} title="No runs match">
                <Button onClick={() => narrow({ status: undefined, source: undefined, ...NO_DAYS })}>
                  Clear the filters
                </Button>
              </EmptyState>
            ) : (
              <EmptyState
                icon={ListX}
                title="No runs yet"
                description="Runs in this console and the traces that your app reports are listed together."
              >
                {agent.status !== "observed" && (
                  <Link to="/agents/$agentId/run" params={{ agentId: agent.id }} className={buttonStyle()}>
                    Send it a message
                  </Link>
                )}
              </EmptyState>
            );
          }}
        </Loaded>
      </Card>
    </div>
  );
}
