import { useQuery } from "@tanstack/react-query";
import { useParams } from "@tanstack/react-router";
import { ArrowRight, GitCompareArrows } from "lucide-react";
import { useUrlState } from "@/lib/search";
import { formatDayMinute } from "@/lib/time";
import { usedName } from "@/sandboxes/against";
import { Select } from "@/ui/field";
import { Page } from "@/ui/page";
import { EmptyState, Loaded } from "@/ui/states";
import type { Evaluation, RunSummary } from "../queries";
import { Crumbs, WithEvaluation } from "../suite/frame";
import { comparisonQuery } from "../suite/queries";
import { Changes } from "./changes";
import { Conclusions } from "./conclusions";

export default function ComparePage() {
  const { evaluationId } = useParams({ from: "/evaluations/$evaluationId/compare" });
  return <WithEvaluation id={evaluationId}>{(evaluation) => <Compare evaluation={evaluation} />}</WithEvaluation>;
}

/** The complete run before this one. The first run has none, and is itself the base for the newest. */
function pairOf({ runs, headline_run_id }: Evaluation, runId = headline_run_id ?? runs[0]?.id) {
  const at = runs.findIndex(({ id }) => id === runId);
  if (at < 0) return { runId, baseId: undefined };
  const older = runs.slice(at + 1);
  const base = older.find(({ status }) => status === "complete") ?? older[0];
  return base ? { runId, baseId: base.id } : { runId: runs[0]?.id, baseId: runId };
}

function Compare({ evaluation }: { evaluation: Evaluation }) {
  const [search, update] = useUrlState();
  const pair = pairOf(evaluation, search.run);
  const { runId, baseId } = search.base ? { runId: search.run ?? pair.runId, baseId: search.base } : pair;
  const comparable = evaluation.run_count > 1 && !!runId;
  const path = { evaluation_id: evaluation.id, run_id: runId ?? "" };
  const query = useQuery({ ...comparisonQuery(path, baseId), enabled: comparable });

  const known = [...evaluation.runs, ...(query.data ? [query.data.run, query.data.base] : [])];
  const runs = [...new Map(known.map((run) => [run.id, run])).values()];
  const chosen = { base: baseId ?? query.data?.base.id, run: runId };
  const choice = (name: "base" | "run", label: string) => (
    <Select
      label={label}
      value={chosen[name] ?? ""}
      onChange={(event) => update({ ...chosen, [name]: event.target.value })}
    >
      {runs.map((run) => (
        <option key={run.id} value={run.id}>
          {nameOf(run)}
        </option>
      ))}
    </Select>
  );
  const actions = comparable && (
    <>
      {choice("base", "Before")}
      <ArrowRight className="text-muted" />
      {choice("run", "After")}
    </>
  );

  return (
    <Page title="Compare runs" before={<Crumbs evaluation={evaluation} runId={runId} />} actions={actions}>
      {comparable ? (
        <Loaded query={query}>
          {(comparison) => (
            // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
            <div tabIndex={0} className="relative min-h-0 flex-1 space-y-6 overflow-y-auto p-4">
              <Conclusions comparison={comparison} />
              <Changes key={`${baseId} ${runId}`} comparison={comparison} />
            </div>
          )}
        </Loaded>
      ) : (
        <EmptyState
          icon={GitCompareArrows}
          title="Comparing takes two runs"
          description="Change the agent and run the evaluation again. This page then shows what the change fixed and what it broke."
        />
      )}
    </Page>
  );
}

const nameOf = ({ number, status, completed_at, sandbox }: RunSummary) =>
  `#${number} · ${status === "complete" && completed_at ? formatDayMinute(completed_at) : status}${sandbox ? ` · against ${usedName(sandbox)}` : ""}`;
