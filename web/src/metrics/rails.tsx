import { Link } from "@tanstack/react-router";
import { formatCost, formatDuration, formatPercent, formatQuantity } from "@/lib/format";
import { type Search, useUrlState } from "@/lib/search";
import { agentColor, errorColor } from "./colors";

import type { Drill } from "./drill";
import type { Report } from "./queries";
import { Rail, RailRow, ROW_TARGET } from "./rail";

const HIGH_ERROR_RATE = 5;

type Props = { report: Report; drill: Drill };

function shareOfLargest<T>(rows: T[], amount: (row: T) => number): (row: T) => number {
  const largest = Math.max(...rows.map(amount)) || 1;
  return (row) => amount(row) / largest;
}

const errorRate = (rate: number) => (
  <span className={rate >= HIGH_ERROR_RATE ? "text-danger" : undefined}>{formatPercent(rate)}</span>
);

export function Rails({ report, drill }: Props) {
  const { models, actions, tools, errors_by_type: errors, totals } = report;
  const open = (name: string, filter: Search) => (
    <Link to="/traces" search={drill(filter)} title={name} className={ROW_TARGET}>
      {name}
    </Link>
  );
  const modelShare = shareOfLargest(models, (row) => row.tokens);
  const actionShare = shareOfLargest(actions, (row) => row.p95_ms);
  const toolShare = shareOfLargest(tools, (row) => row.calls);
  const errorShare = shareOfLargest(errors, (row) => row.count);

  return (
    <div className="grid shrink-0 gap-px bg-line max-xl:border-t md:max-xl:grid-cols-2 md:max-xl:*:last:col-span-2 xl:flex xl:min-h-185 xl:w-96 xl:flex-col xl:border-l">
      <Agents report={report} drill={drill} />
      <Rail title="Models" columns={["tokens", "cost"]} empty="No model calls">
        {models.map((row) => (
          <RailRow
            key={`${row.provider} ${row.model}`}
            name={open(row.model, { model: row.model })}
            share={modelShare(row)}
            cells={{
              tokens: formatQuantity(row.tokens),
              cost: row.cost === null ? <SetPrice model={row.model} /> : formatCost(row.cost),
            }}
          />
        ))}
      </Rail>
      <Rail title="Slowest actions" columns={["runs", "p95"]} empty="No named actions">
        {actions.map((row) => (
          <RailRow
            key={row.name}
            name={open(row.name, { agent: row.agent, action: row.action })}
            share={actionShare(row)}
            cells={{ runs: formatQuantity(row.requests), p95: formatDuration(row.p95_ms) }}
          />
        ))}
      </Rail>
      <Rail title="Tools" columns={["calls", "avg", "errors"]} empty="No tool calls">
        {tools.map((row) => (
          <RailRow
            key={row.name}
            name={open(row.name, { tool: row.name })}
            share={toolShare(row)}
            cells={{
              calls: formatQuantity(row.calls),
              average: formatDuration(row.avg_ms),
              errors: errorRate(row.error_rate),
            }}
          />
        ))}
      </Rail>
      <Rail title="Errors by type" columns={["count", "share"]}>
        {errors.map((row) => (
          <RailRow
            key={row.type}
            name={open(row.type, { error_class: row.type })}
            color={errorColor(row.type)}
            share={errorShare(row)}
            cells={{ count: formatQuantity(row.count), share: formatPercent((row.count / (totals.errors || 1)) * 100) }}
          />
        ))}
      </Rail>
    </div>
  );
}

/** A row narrows the page to its agent, or widens it again. Its count of runs opens them. */
function Agents({ report, drill }: Props) {
  const [, update] = useUrlState();
  const share = shareOfLargest(report.all_agents, (row) => row.requests);
  return (
    <Rail title="Agents" columns={["runs", "p95", "errors", "cost"]}>
      {report.all_agents.map((row) => {
        const active = row.name === report.agent;
        const name = (
          <button
            type="button"
            aria-pressed={active}
            title={active ? "Show all agents" : `Show only ${row.name}`}
            onClick={() => update({ agent: active ? undefined : row.name })}
            className={ROW_TARGET}
          >
            {row.name}
          </button>
        );
        const runs = (
          <Link
            to="/traces"
            search={drill({ agent: row.name })}
            title={`Open the traces of ${row.name}`}
            className="link relative"
          >
            {formatQuantity(row.requests)}
          </Link>
        );
        const cells = {
          runs,
          p95: formatDuration(row.p95_ms),
          errors: errorRate(row.error_rate),
          cost: row.unpriced_calls && !row.cost ? <SetPrice /> : formatCost(row.cost),
        };
        return (
          <RailRow
            key={row.name}
            name={name}
            cells={cells}
            share={share(row)}
            color={agentColor(report, row.name)}
            active={active}
          />
        );
      })}
    </Rail>
  );
}

function SetPrice({ model }: { model?: string }) {
  return (
    <Link
      to="/settings/prices"
      search={{ model }}
      title={model ? `Set a price for ${model}` : "Set a price"}
      className="relative text-warning underline underline-offset-2"
    >
      unpriced
    </Link>
  );
}
