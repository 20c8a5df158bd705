import { Link } from "@tanstack/react-router";
import { memo } from "react";
import { formatCost, formatDuration, formatQuantity } from "@/lib/format";
import { SandboxLink } from "@/sandboxes/against";
import type { Run } from "./queries";
import { RunBadge } from "./status";

const LINK = "rounded-xs font-medium text-soft underline-offset-2 hover:text-accent hover:underline";

/** A run's id of its trace is a UUID, and the trace's own is the same digits in hex. */
export const traceLink = (run: Run) =>
  ({ to: "/traces/$traceId", params: { traceId: run.trace_id.replaceAll("-", "") } }) as const;

export const runCost = ({ cost }: Run): string => `${cost ? "~" : ""}${formatCost(cost)}`;

/** A run's figures and links, in one quiet line under its last turn. */
export const RunFooter = memo(function RunFooter({ run }: { run: Run }) {
  const figures = [
    run.model,
    run.action_name !== "ask" && run.action_name,
    run.duration_ms !== null && formatDuration(run.duration_ms),
    run.tokens > 0 && `${formatQuantity(run.tokens)} tokens`,
    run.cost !== null && runCost(run),
    `v${run.agent_version}`,
  ];
  return (
    <p className="flex min-h-6 flex-wrap items-center gap-x-3 text-sm text-muted tabular-nums">
      {run.status !== "complete" && <RunBadge run={run} />}
      <span className="wrap-anywhere">{figures.filter(Boolean).join(" · ")}</span>
      {run.sandbox_id && (
        <span className="wrap-anywhere">
          against <SandboxLink id={run.sandbox_id} className={LINK} />
        </span>
      )}
      <span className="flex gap-3">
        <Link {...traceLink(run)} className={LINK}>
          Trace
        </Link>
        <Link to="/runs/$runId" params={{ runId: run.id }} className={LINK}>
          Run details
        </Link>
      </span>
    </p>
  );
});
