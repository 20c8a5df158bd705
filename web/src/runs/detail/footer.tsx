import { Link } from "@tanstack/react-router";
import { memo } from "react";
import { formatDuration, formatEstimate, formatQuantity } from "@/lib/format";
import { SandboxLink } from "@/sandboxes/against";
import { FACT_LINK } from "@/ui/fact";
import type { Run } from "./queries";
import { RunBadge } from "./status";

export const FOOTER_LINK = `font-medium text-soft ${FACT_LINK}`;

/** A run's id of its trace is a UUID, and the trace's own is the same digits in hex. */
export const traceLink = (run: Run) =>
  ({ to: "/traces/$traceId", params: { traceId: run.trace_id.replaceAll("-", "") } }) as const;

/** A run's figures and links, in one quiet line under its last turn. */
export const RunFooter = memo(function RunFooter({ run }: { run: Run }) {
  const figures = [
    run.model,
    run.action_name !== "ask" && run.action_name,
    run.duration_ms !== null && formatDuration(run.duration_ms),
    run.tokens > 0 && `${formatQuantity(run.tokens)} tokens`,
    run.cost !== null && formatEstimate(run.cost),
    `v${run.agent_version}`,
  ];
  return (
    <p className="flex min-h-6 flex-wrap items-center gap-x-3 text-sm text-muted tabular-nums">
      {run.status !== "complete" && <RunBadge run={run} />}
      <span className="wrap-anywhere">{figures.filter(Boolean).join(" · ")}</span>
      {run.sandbox_id && (
        <span className="wrap-anywhere">
          against <SandboxLink id={run.sandbox_id} className={FOOTER_LINK} />
        </span>
      )}
      <span className="flex gap-3">
        <Link {...traceLink(run)} className={FOOTER_LINK}>
          Trace
        </Link>
        <Link to="/runs/$runId" params={{ runId: run.id }} className={FOOTER_LINK}>
          Run details
        </Link>
      </span>
    </p>
  );
});
