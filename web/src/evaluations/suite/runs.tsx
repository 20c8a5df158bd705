import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import { Box, GitCompareArrows } from "lucide-react";
import { useState } from "react";
import { formatCount, plural } from "@/lib/format";
import type { Search } from "@/lib/search";
import { formatDayMinute } from "@/lib/time";
import { RunBadge } from "@/runs/detail/status";
import { usedName } from "@/sandboxes/against";
import { Badge } from "@/ui/badge";
import { Button, buttonStyle } from "@/ui/button";
import { Card } from "@/ui/page";
import { PathText } from "@/ui/path-text";
import { Time } from "@/ui/time";
import { Delta } from "../parts/delta";
import { formatTally } from "../parts/format";
import { isNarrowed } from "../parts/partial";
import { PassBar } from "../parts/pass-bar";
import type { Evaluation, RunSummary } from "../queries";
import { Part } from "./frame";
import { historyQuery, isUnderWay } from "./queries";

const AT_FIRST = 4;

type Props = { evaluation: Evaluation; selected: string; run: RunSummary | undefined };

export function Runs({ evaluation, selected, run }: Props) {
  const [all, setAll] = useState(false);
  const { run_count } = evaluation;
  const history = useQuery({ ...historyQuery(evaluation.id), enabled: all && run_count > evaluation.runs.length });
  const oldest = evaluation.runs.at(-1)?.number ?? 0;
  const runs = [...evaluation.runs, ...(history.data?.filter(({ number }) => number < oldest) ?? [])];
  const listed = runs.filter(({ id }, index) => all || index < AT_FIRST || id === selected);
  // A link can name a run that is older than the list reaches.
  if (run && !runs.some(({ id }) => id === run.id)) listed.push(run);

  const actions = (
    <>
      {runs.length > AT_FIRST && (
        <Button variant="ghost" onClick={() => setAll(!all)}>
          {all ? "Show fewer" : "Show older"}
        </Button>
      )}
      {run_count > 1 && evaluation.kind === "scenario" && (
        <Link
          to="/evaluations/$evaluationId/compare"
          params={{ evaluationId: evaluation.id }}
          search={{ run: selected }}
          className={buttonStyle()}
        >
          <GitCompareArrows />
          Compare runs
        </Link>
      )}
    </>
  );
  return (
    <Part title="Runs" note={plural(run_count, "run")} actions={actions}>
      <Card>
        <ol className="divide-y">
          {listed.map((run) => (
            <li key={run.id}>
              <RunLine
                run={run}
                base={runs.find(({ id }) => id === run.delta?.against_id)}
                selected={run.id === selected}
              />
            </li>
          ))}
        </ol>
      </Card>
    </Part>
  );
}

export function RunLine({ run, base, selected }: { run: RunSummary; base?: RunSummary; selected: boolean }) {
  const models = Object.entries(run.per_model);
  const expected = isUnderWay(run) ? run.expected_results / Math.max(models.length, 1) : undefined;
  return (
    <Link
      to="/evaluations/$evaluationId"
      params={{ evaluationId: run.evaluation_id }}
      search={(now: Search) => ({ ...now, run: run.id, model: undefined, tab: undefined })}
      aria-current={selected || undefined}
      className={clsx(
        "flex min-h-10 flex-wrap items-center gap-x-5 gap-y-1.5 px-4 py-1.5 tabular-nums",
        selected ? "bg-accent-wash shadow-[inset_2px_0_var(--color-accent)]" : "hover:bg-sunken",
      )}
    >
      <span className="flex items-center gap-2 md:w-36">
        <span className="min-w-7 font-semibold">#{run.number}</span>
        {run.status === "complete" && run.completed_at ? (
          <span className="text-soft">
            <Time at={run.completed_at} format={formatDayMinute} />
          </span>
        ) : (
          <RunBadge run={run} />
        )}
      </span>
      <span className="flex min-w-0 flex-1 flex-wrap gap-x-4 gap-y-1.5 max-md:order-last max-md:basis-full">
        {models.map(([label, passes]) => (
          <span key={label} className="min-w-0 max-w-60 flex-1 basis-32 space-y-0.5 text-sm">
            <span className="flex justify-between gap-2 text-soft">
              <PathText text={label} />
              <span className="font-medium text-ink">{formatTally(passes)}</span>
            </span>
            <PassBar {...passes} expected={expected} />
          </span>
        ))}
      </span>
      <span className="ml-auto flex items-center justify-end gap-2 text-sm md:w-54">
        {run.status === "complete" ? (
          <Delta delta={run.delta} afterPartial={base && isNarrowed(base) && !isNarrowed(run)} />
        ) : (
          <span className="text-muted">
            {formatCount(run.landed_results)} of {plural(run.expected_results, "result")}
          </span>
        )}
        {run.published && <Badge title="It ran elsewhere, and its report was sent here">published</Badge>}
        {run.agent_version && !run.terms.direct && (
          <Badge
            tone={run.version_state === "earlier" ? "warning" : "neutral"}
            title={`It scored ${run.version_state === "earlier" ? "an earlier" : "the current"} version of the agent`}
          >
            v{run.agent_version.number}
            {run.version_state === "earlier" && " · earlier"}
          </Badge>
        )}
      </span>
      {run.sandbox && (
        <span className="order-last flex min-w-0 basis-full items-center gap-1.5 text-sm text-muted">
          <Box />
          <span className="truncate">against {usedName(run.sandbox)}</span>
        </span>
      )}
    </Link>
  );
}
