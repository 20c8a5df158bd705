import { Link, linkOptions } from "@tanstack/react-router";
import { formatDuration, formatEstimate, formatQuantity, NONE } from "@/lib/format";
import { RunBadge } from "@/runs/detail/status";
import { SandboxName } from "@/sandboxes/against";
import { ReplayCell, ReplayHead, sessionOfRun } from "@/sessions/replay-link";
import { withoutMarks } from "@/traces/shorten";
import { Table, Td, Th, TwoLines } from "@/ui/table";
import { Time } from "@/ui/time";
import type { AgentRun } from "../queries";

const HEAD = (
  <>
    <Th className="w-30 sm:w-40">Status</Th>
    <Th>Message and reply</Th>
    <Th from="lg" className="w-48">
      Model
    </Th>
    <Th numeric from="sm" className="w-22">
      Duration
    </Th>
    <Th numeric from="md" className="w-20">
      Tokens
    </Th>
    <Th numeric from="md" className="w-26">
      Cost
    </Th>
    <Th numeric from="sm" className="w-36">
      Began
    </Th>
    <ReplayHead />
  </>
);

function Outcome({ run }: { run: AgentRun }) {
  return (
    <>
      {run.sandbox_id && (
        <span className="mr-2 font-medium text-soft">
          against <SandboxName id={run.sandbox_id} />
        </span>
      )}
      {run.error ? <span className="text-danger">{run.error}</span> : withoutMarks(run.output_preview)}
    </>
  );
}

export function RunTable({ label, runs }: { label: string; runs: AgentRun[] }) {
  return (
    <Table label={label} head={HEAD}>
      {runs.map((run) => {
        const here = run.source === "dashboard";
        const page = here
          ? linkOptions({ to: "/runs/$runId", params: { runId: run.id } })
          : linkOptions({ to: "/traces/$traceId", params: { traceId: run.trace_id } });
        const origin = [here ? `v${run.agent_version}` : "From traces", run.action_name];
        return (
          <tr key={run.id} className="relative hover:bg-sunken">
            <Td>
              <RunBadge run={run} />
            </Td>
            <Td>
              <TwoLines under={<Outcome run={run} />}>
                <Link {...page} className="after:absolute after:inset-0">
                  {run.input_preview?.trim() || <span className="text-muted">No text</span>}
                </Link>
              </TwoLines>
            </Td>
            <Td from="lg">
              <TwoLines under={origin.filter(Boolean).join(" · ")}>{run.model ?? NONE}</TwoLines>
            </Td>
            <Td numeric from="sm">
              {formatDuration(run.duration_ms)}
            </Td>
            <Td numeric from="md">
              {formatQuantity(run.tokens)}
            </Td>
            <Td numeric from="md">
              {formatEstimate(run.cost)}
            </Td>
            <Td numeric from="sm">
              <Time at={run.created_at} />
            </Td>
            <ReplayCell {...sessionOfRun(here ? run.id : null, run)} />
          </tr>
        );
      })}
    </Table>
  );
}
