import { useQueryClient } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { FileText, Trash2 } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api/console";
import { plural } from "@/lib/format";
import { Button, buttonStyle } from "@/ui/button";
import { ConfirmDialog } from "@/ui/dialog";
import { Fact } from "@/ui/fact";
import { toast } from "@/ui/toast";
import { Addends, Cost } from "../parts/cost";
import { formatMoney, formatScore, inWords } from "../parts/format";
import type { Evaluation } from "../queries";
import { hasEstimate, isJudgeEstimated, type Run, useDeleteEvaluation } from "./queries";

/** The run's terms. Before the first run, those that it will have. */
export function Footer({ evaluation, run }: { evaluation: Evaluation; run: Run | undefined }) {
  const mayDelete = useCan("edit_evaluations");
  const [deleting, setDeleting] = useState(false);
  const { criteria, trials, live_tools, stubbed_tools } = run?.terms ?? evaluation;
  const unnamed = evaluation.judge_kind === "rules" ? null : (evaluation.judge_model ?? "a model");
  return (
    <section aria-label="Terms" className="flex flex-wrap items-end justify-between gap-4 border-t pt-4">
      <dl className="flex min-w-0 flex-1 basis-80 flex-wrap gap-x-6 gap-y-2">
        <Fact name="Judge">{(run ? run.terms.judge : unnamed) ?? "rules"}</Fact>
        <Names name="Criteria" names={criteria.map(({ key }) => inWords(key))} />
        {run && <Fact name="Pass mark">{formatScore(run.terms.threshold)}</Fact>}
        {trials > 1 && <Fact name="Trials">{trials}</Fact>}
        <Names name="Live tools" names={live_tools} />
        <Names name="Stubbed tools" names={stubbed_tools} />
        {run && <Spend run={run} />}
        {run?.agent_version?.revision && <Fact name="Revision">{run.agent_version.revision}</Fact>}
        {run?.started_by && <Fact name="Started by">{run.started_by}</Fact>}
      </dl>
      <div className="flex gap-2">
        {run && run.landed_results > 0 && (
          <Link
            to="/evaluations/$evaluationId/report"
            params={{ evaluationId: evaluation.id }}
            search={{ run: run.id }}
            className={buttonStyle()}
          >
            <FileText />
            Run report
          </Link>
        )}
        {mayDelete && (
          <Button variant="ghost" icon={Trash2} onClick={() => setDeleting(true)}>
            Delete evaluation
          </Button>
        )}
      </div>
      {deleting && <DeleteDialog evaluation={evaluation} onClose={() => setDeleting(false)} />}
    </section>
  );
}

function Names({ name, names }: { name: string; names: string[] }) {
  if (!names.length) return null;
  return (
    <div className="min-w-0">
      <dt className="text-xs text-muted">{name}</dt>
      <dd className="font-medium wrap-anywhere">{names.join(", ")}</dd>
    </div>
  );
}

function Spend({ run }: { run: Run }) {
  const { agent_cost, judge_cost, total } = run.costs.run;
  const models = Object.entries(run.models);
  const byModel = models.map(([label, model]): [string, string] => [
    label,
    formatMoney(model.cost, model.estimated > 0),
  ]);
  const judge = formatMoney(judge_cost, isJudgeEstimated(run));
  const agentEstimated = models.some(([, model]) => model.estimated > 0);
  return (
    <>
      <Fact name={judge_cost === null ? "Cost" : "Agent cost"}>
        <Cost dollars={agent_cost} estimated={agentEstimated} working={<Addends lines={byModel} />} />
      </Fact>
      {judge_cost !== null && (
        <>
          <Fact name="Judge cost" title="Its grades, its advice and its verdict">
            {judge}
          </Fact>
          <Fact name="Total">
            <Cost
              dollars={total}
              estimated={hasEstimate(run)}
              working={<Addends lines={[...byModel, ["Judge", judge]]} />}
            />
          </Fact>
        </>
      )}
    </>
  );
}

function DeleteDialog({ evaluation, onClose }: { evaluation: Evaluation; onClose: () => void }) {
  const navigate = useNavigate();
  const client = useQueryClient();
  const deletion = useDeleteEvaluation(evaluation.id, async () => {
    toast(`Deleted ${evaluation.name}`);
    await navigate({ to: "/evaluations", replace: true });
    client.removeQueries({ queryKey: ["evaluations", evaluation.id] });
    await client.invalidateQueries({ queryKey: ["evaluations", "list"] });
  });
  const scenarios = evaluation.scenario_count ? `${plural(evaluation.scenario_count, "scenario")} and ` : "";
  return (
    <ConfirmDialog
      title={`Delete ${evaluation.name}?`}
      description={`Its ${scenarios}${plural(evaluation.run_count, "run")} go for good, with their results. To keep them out of sight instead, archive it.`}
      action="Delete"
      state={deletion}
      onConfirm={() => deletion.mutate()}
      onClose={onClose}
    />
  );
}
