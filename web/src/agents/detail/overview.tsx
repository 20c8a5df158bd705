import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { ChartColumn, MessagesSquare } from "lucide-react";
import { leftOut, pooledRate } from "@/evaluations/list/tiles";
import { formatTally } from "@/evaluations/parts/format";
import { evaluationsQuery } from "@/evaluations/queries";
import { formatCost, formatDuration, formatEstimate, formatPercent, formatQuantity, NONE, plural } from "@/lib/format";
import { type Search, useUrlState } from "@/lib/search";
import { buttonStyle } from "@/ui/button";
import { Fold } from "@/ui/fold";
import { Card } from "@/ui/page";
import { Segmented } from "@/ui/segmented";
import { EmptyState, Loaded } from "@/ui/states";
import { AgentIcon } from "../identity";
import { type Agent, type Analytics, analyticsQuery } from "../queries";
import { DailyCharts } from "./charts";
import { RunTable } from "./run-table";

const DESCRIPTION = { characters: 200, lines: 3 };
const PERIODS = ["7", "30", "90"].map((value) => ({ value, label: `${value} days` }));

export function Overview({ agent }: { agent: Agent }) {
  const [search, update] = useUrlState();
  const days = PERIODS.find((period) => period.value === search.days)?.value ?? "30";
  const query = useQuery(analyticsQuery(agent.id, Number(days)));
  const facts = [
    agent.declared_as === "callable" ? "A Python function" : `${agent.provider} · ${agent.model}`,
    agent.status === "observed" ? agent.service_name : `v${agent.version_number}`,
    agent.status === "observed" && agent.release_digest && `release ${agent.release_digest}`,
    agent.slug,
  ];
  return (
    <div className="space-y-4">
      <div className="flex flex-wrap items-center gap-x-2.5 gap-y-3">
        <AgentIcon {...agent} />
        <div className="min-w-48 flex-1 wrap-anywhere">
          {agent.description && (
            <Fold text={agent.description} size={DESCRIPTION}>
              {(shown) => <p>{shown}</p>}
            </Fold>
          )}
          <p className="text-sm text-muted">{facts.filter(Boolean).join(" · ")}</p>
        </div>
        <Link to="/interactions" search={{ agent_id: agent.id }} className={buttonStyle()}>
          <MessagesSquare />
          Its conversations
        </Link>
        <Segmented label="Period" value={days} options={PERIODS} onChange={(value) => update({ days: value })} />
      </div>
      <Loaded query={query}>
        {(analytics) =>
          analytics.summary.total_runs ? (
            <Figures agent={agent} analytics={analytics} />
          ) : (
            <NoRuns agent={agent} days={days} />
          )
        }
      </Loaded>
    </div>
  );
}

function Figures({ agent, analytics }: { agent: Agent; analytics: Analytics }) {
  const { summary, status_breakdown, recent_errors, runs_by_day } = analytics;
  const { platform, telemetry } = summary.run_sources;
  const open = Object.entries(status_breakdown)
    .filter(([status]) => status !== "complete" && status !== "failed")
    .map(([status, count]) => ` · ${formatQuantity(count)} ${status.replace("awaiting_input", "waiting")}`);
  const since = runs_by_day[0]?.date;
  return (
    <>
      <div className="rounded-lg border bg-surface">
        <div className="grid grid-cols-2 gap-px overflow-hidden rounded-t-lg border-b bg-line md:grid-cols-3 xl:grid-cols-6">
          <Figure
            name="Runs"
            value={formatQuantity(summary.total_runs)}
            detail={`${formatQuantity(platform)} here · ${formatQuantity(telemetry)} from traces`}
            runs={{ since }}
          />
          <Figure
            name="Success rate"
            value={summary.success_rate === null ? NONE : formatPercent(summary.success_rate)}
            detail={plural(summary.failed_runs, "failure") + open.join("")}
            runs={{ since, status: summary.failed_runs ? "failed" : undefined }}
          />
          <Figure
            name="Average time"
            value={formatDuration(summary.avg_duration_ms)}
            detail="Without waits for a person"
            runs={{ since, sort: "longest" }}
          />
          <Figure
            name="Tokens"
            value={formatQuantity(summary.total_tokens)}
            detail={`${formatQuantity(summary.avg_tokens_per_run)} a run`}
            runs={{ since, sort: "tokens" }}
          />
          <Figure
            name="Cost"
            value={formatEstimate(summary.cost)}
            detail={
              summary.cost === null ? "No priced calls" : `${formatCost(summary.cost / summary.total_runs)} a run`
            }
            runs={{ since, sort: "cost" }}
          />
          <EvalFigure agent={agent} />
        </div>
        <DailyCharts days={runs_by_day} />
      </div>
      {recent_errors.length > 0 && (
        <section className="space-y-2">
          <h2 className="font-medium">Recent failures</h2>
          <Card>
            <RunTable label="Recent failures" runs={recent_errors} />
          </Card>
        </section>
      )}
    </>
  );
}

function EvalFigure({ agent }: { agent: Agent }) {
  const pooled = useQuery(evaluationsQuery({ agent_id: agent.id, limit: 1 })).data?.pooled;
  const parts = pooled && [pooled.total > 0 && `${formatTally(pooled)} passed`, leftOut(pooled)];
  const detail = parts ? parts.filter(Boolean).join(" · ") || "Not evaluated yet" : "";
  return (
    <Figure name="Eval" value={pooled ? pooledRate(pooled) : NONE} detail={detail} runs={{ tab: "evaluations" }} />
  );
}

function Figure({ name, value, detail, runs }: { name: string; value: string; detail: string; runs: Search }) {
  return (
    <article aria-label={name} className="relative min-w-0 bg-surface px-4 py-2.5 hover:bg-sunken">
      <h2 className="text-sm font-medium text-soft">{name}</h2>
      <Link
        to="."
        search={(now: Search) => ({ tab: "runs", days: now.days, ...runs })}
        className="text-xl font-semibold tracking-tight after:absolute after:inset-0"
      >
        {value}
      </Link>
      <p title={detail} className="truncate text-xs text-muted">
        {detail}
      </p>
    </article>
  );
}

function NoRuns({ agent, days }: { agent: Agent; days: string }) {
  const observed = agent.status === "observed";
  const how = observed ? "once your app sends new traces" : "as soon as it runs";
  return (
    <EmptyState
      icon={ChartColumn}
      title={`No runs in the last ${days} days`}
      description={`Its success rate, time, tokens and cost show here ${how}.`}
    >
      {!observed && (
        <Link to="/agents/$agentId/run" params={{ agentId: agent.id }} className={buttonStyle()}>
          Send it a message
        </Link>
      )}
    </EmptyState>
  );
}
