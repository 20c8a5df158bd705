import { Link } from "@tanstack/react-router";
import { Archive, ArchiveRestore, Play } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api/console";
import { formatCount, plural } from "@/lib/format";
import { formatDayMinute } from "@/lib/time";
import { RunBadge } from "@/runs/detail/status";
import { usedName } from "@/sandboxes/against";
import { Button, IconButton } from "@/ui/button";
import { PathText } from "@/ui/path-text";
import { Time } from "@/ui/time";
import { toast } from "@/ui/toast";
import { Delta } from "../parts/delta";
import { formatPasses, type Passes } from "../parts/format";
import { PartialBadge } from "../parts/partial";
import { PassBar } from "../parts/pass-bar";
import { StandingBadge } from "../parts/standing";
import { type EvaluationRow, type RunSummary, useChangeEvaluation } from "../queries";
import { launcherOf } from "../start/launcher";
import { RunDialog } from "../start/run-dialog";

const MOST_MODELS = 5;

export function EvaluationCard({ evaluation }: { evaluation: EvaluationRow }) {
  const { id, latest_run: latest, kind } = evaluation;
  const newer = latest && latest.id !== evaluation.headline_run_id ? latest : null;
  const headline = newer ? evaluation.headline_run : latest;
  const facts = [
    evaluation.agent.name,
    kind === "sampling" ? `samples ${evaluation.sample_size}` : plural(evaluation.scenario_count, "scenario"),
    evaluation.judge_kind === "rules" ? "rules" : `judged by ${evaluation.judge_model ?? "a model"}`,
  ];
  return (
    <li className="relative flex min-w-0 flex-col rounded-lg border bg-surface hover:border-line-strong hover:bg-sunken">
      <div className="flex items-start gap-2 px-3.5 pt-3">
        <div className="min-w-0 flex-1">
          <h2 className="line-clamp-2 font-semibold wrap-anywhere">
            <Link to="/evaluations/$evaluationId" params={{ evaluationId: id }} className="card-link">
              {evaluation.name}
            </Link>
          </h2>
          <p className="truncate text-sm text-muted">{facts.join(" · ")}</p>
        </div>
        <span className="relative flex">
          <StandingBadge standing={evaluation.standing} />
        </span>
      </div>
      <div className="flex-1 space-y-2.5 px-3.5 py-3 text-sm">
        {headline && <PartialBadge evaluation={evaluation} run={headline} />}
        {headline && <ModelBars models={evaluation.per_model} />}
        {newer && <NewerRun run={newer} />}
        {!latest && <p className="text-muted">Run it to see what passes.</p>}
      </div>
      <div className="flex h-9 items-center gap-0.5 border-t pr-1.5 pl-3.5 text-sm text-muted">
        <p className="flex-1 truncate">
          {headline ? <Headline run={headline} /> : plural(evaluation.run_count, "run")}
        </p>
        {useCan("edit_evaluations") && <Commands evaluation={evaluation} />}
      </div>
    </li>
  );
}

function ModelBars({ models }: { models: Record<string, Passes> }) {
  const rows = Object.entries(models);
  if (!rows.length) return <p className="text-muted">Its run scored no answers one by one.</p>;
  return (
    <div className="grid grid-cols-[fit-content(45%)_1fr_auto] items-center gap-x-3 gap-y-1.5">
      {rows.slice(0, MOST_MODELS).map(([model, passes]) => (
        <div key={model} className="contents">
          <span className="min-w-0 font-mono text-soft">
            <PathText text={model} />
          </span>
          <PassBar {...passes} />
          <span className="text-right font-medium tabular-nums">{formatPasses(passes)}</span>
        </div>
      ))}
      {rows.length > MOST_MODELS && <p className="col-span-full text-muted">and {rows.length - MOST_MODELS} more</p>}
    </div>
  );
}

function Headline({ run }: { run: RunSummary }) {
  return (
    <>
      #{run.number}
      {run.sandbox ? ` against ${usedName(run.sandbox)}` : run.agent_version && ` on v${run.agent_version.number}`}
      {run.delta?.partial === false && (
        <>
          {" · "}
          <Delta delta={run.delta} />
        </>
      )}
      {" · "}
      <Time at={run.completed_at ?? run.created_at} format={formatDayMinute} />
    </>
  );
}

/** A run that has not completed, or ran against a sandbox, stands beside the headline run, and never in its place. */
function NewerRun({ run }: { run: RunSummary }) {
  const progress = `${formatCount(run.landed_results)} of ${plural(run.expected_results, "result")}`;
  const passes = formatPasses({ passed: run.passed, total: run.landed_results });
  const tried = run.sandbox && run.status === "complete" ? `${passes} against ${usedName(run.sandbox)}` : null;
  return (
    <Link
      to="/evaluations/$evaluationId"
      params={{ evaluationId: run.evaluation_id }}
      search={{ run: run.id }}
      title={run.error_message ?? undefined}
      className="relative flex items-center gap-2 rounded-md border bg-surface py-1 pr-2 pl-1 hover:border-line-strong"
    >
      <RunBadge run={run} />
      <span className="font-medium">#{run.number}</span>
      <span className="truncate text-muted tabular-nums">{run.error_message ?? tried ?? progress}</span>
    </Link>
  );
}

function Commands({ evaluation }: { evaluation: EvaluationRow }) {
  const { id, name } = evaluation;
  const [running, setRunning] = useState(false);
  const change = useChangeEvaluation(id, false);
  const archived = evaluation.archived_at !== null;
  // The card leaves the list as it is archived, and only the promise outlives it.
  const archive = () =>
    change.mutateAsync({ archived: !archived }).then(
      () => toast(archived ? `Unarchived ${name}` : `Archived ${name}. Its history stays.`),
      () => undefined,
    );
  return (
    <div className="relative flex gap-0.5">
      <IconButton
        size="sm"
        icon={archived ? ArchiveRestore : Archive}
        label={`${archived ? "Unarchive" : "Archive"} ${name}`}
        disabled={change.isPending}
        onClick={archive}
      />
      <Button size="sm" variant="ghost" icon={Play} aria-label={`Run ${name}`} onClick={() => setRunning(true)}>
        Run
      </Button>
      {running && (
        <RunDialog
          evaluation={evaluation}
          launcher={launcherOf(id)}
          onClose={() => setRunning(false)}
          onStarted={({ number }) => toast(`Started run #${number} of ${name}`)}
        />
      )}
    </div>
  );
}
