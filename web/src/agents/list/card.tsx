import { Link } from "@tanstack/react-router";
import { Play } from "lucide-react";
import { formatScore, formatTally } from "@/evaluations/parts/format";
import { formatDuration, formatEstimate, formatPercent, formatQuantity, NONE, plural } from "@/lib/format";
import { formatDayMinute } from "@/lib/time";
import { buttonStyle } from "@/ui/button";
import { Time } from "@/ui/time";
import { AgentBadges, AgentIcon } from "../identity";
import type { AgentCard } from "../queries";

export function Card({ agent }: { agent: AgentCard }) {
  const { stats } = agent;
  const params = { agentId: agent.id };
  const observed = agent.status === "observed";
  const release = observed ? agent.service_name : `v${agent.version_number}`;
  const figures = {
    Runs: formatQuantity(stats.runs),
    Success: stats.success_rate === null ? NONE : formatPercent(stats.success_rate),
    "Avg time": formatDuration(stats.avg_duration_ms),
    Tokens: stats.runs ? formatQuantity(stats.tokens) : NONE,
    Cost: formatEstimate(stats.cost),
    Eval: <EvalRate agent={agent} />,
  };
  return (
    <li className="relative flex min-w-0 flex-col rounded-lg border bg-surface hover:border-line-strong hover:bg-sunken">
      <div className="flex items-center gap-2.5 px-3.5 pt-3.5">
        <AgentIcon {...agent} />
        <div className="min-w-0 flex-1">
          <h2 className="truncate font-semibold">
            <Link to="/agents/$agentId" params={params} className="card-link">
              {agent.name}
            </Link>
          </h2>
          <p className="truncate text-sm text-muted">
            {agent.declared_as === "callable" ? "A Python function" : agent.model}
            {release && ` · ${release}`}
          </p>
        </div>
        <div className="flex gap-1 self-start">
          <AgentBadges {...agent} />
        </div>
      </div>
      <p className="mx-3.5 mt-2.5 line-clamp-2 h-9 text-sm text-soft wrap-anywhere">
        {agent.description || agent.instructions?.slice(0, 300) || (observed ? "Seen in traces." : "No description.")}
      </p>
      <dl className="mx-3.5 my-3 flex flex-wrap justify-between gap-2">
        {Object.entries(figures).map(([name, value]) => (
          <div key={name} className="whitespace-nowrap">
            <dt className="text-xs text-muted">{name}</dt>
            <dd className="font-medium tabular-nums">{value}</dd>
          </div>
        ))}
      </dl>
      <div className="flex h-9 items-center gap-2 border-t pr-1.5 pl-3.5 text-sm text-muted">
        <p className="flex-1 truncate">
          {stats.last_run_at ? (
            <>
              Last run <Time at={stats.last_run_at} format={formatDayMinute} />
            </>
          ) : (
            `No runs in ${stats.window_days} days`
          )}
          {stats.failed_runs > 0 && (
            <>
              {" · "}
              <Link
                to="/agents/$agentId"
                params={params}
                search={{ tab: "runs", status: "failed" }}
                className="relative text-danger underline decoration-danger/35 underline-offset-2 hover:decoration-danger"
              >
                {plural(stats.failed_runs, "failure")}
              </Link>
            </>
          )}
        </p>
        {!observed && (
          <Link
            to="/agents/$agentId/run"
            params={params}
            aria-label={`Run ${agent.name}`}
            className={`relative ${buttonStyle({ variant: "ghost", size: "sm" })}`}
          >
            <Play />
            Run
          </Link>
        )}
      </div>
    </li>
  );
}

function EvalRate({ agent: { id: agentId, name, stats } }: { agent: AgentCard }) {
  const tally = formatTally({ passed: stats.eval_samples_passed ?? 0, total: stats.eval_samples_evaluated ?? 0 });
  const counted = stats.eval_runs ? `${tally} passed in ${plural(stats.eval_runs, "evaluation")}` : "None counted";
  const partial = Boolean(stats.eval_partial_runs);
  const leftOut = stats.eval_not_counted && `${stats.eval_not_counted} stale or archived left out`;
  const detail = [counted, partial && "with a partial run", leftOut].filter(Boolean).join(", ");
  return (
    <Link
      to="/agents/$agentId"
      params={{ agentId }}
      search={{ tab: "evaluations" }}
      title={detail}
      aria-label={`${formatScore(stats.eval_score)} in the evaluations of ${name}. ${detail}`}
      className="relative block hover:text-accent"
    >
      {formatScore(stats.eval_score)}
      {partial && <span className="text-xs text-warning"> partial</span>}
    </Link>
  );
}
