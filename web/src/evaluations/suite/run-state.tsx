import { Link } from "@tanstack/react-router";
import { Play, Square } from "lucide-react";
import { formatCount, plural } from "@/lib/format";
import { usedName } from "@/sandboxes/against";
import { Button } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Card } from "@/ui/page";
import { ServerMessage } from "@/ui/server-message";
import { Progress } from "@/ui/states";
import { formatMoney } from "../parts/format";
import { coverageOf } from "../parts/partial";
import { type Evaluation, placeOf, type Selection } from "../queries";
import { isUnderWay, pathOf, type Run, useCancelRun } from "./queries";

type Props = { evaluation: Evaluation; run: Run; onRun?: (selection: Selection) => void };

const waitsFor = ({ terms }: Run) =>
  terms.replays_at_once ? "waits for its sandbox to serve, and for earlier runs there" : "is queued";

/** What to know before reading the run's figures: that it goes on, stopped short, is partial, or is stale. */
export function RunState({ evaluation, run, onRun }: Props) {
  const cancel = useCancelRun(pathOf(run));
  const landed = `${formatCount(run.landed_results)} of ${plural(run.expected_results, "result")}`;
  const again = onRun && (
    <Button size="sm" icon={Play} onClick={() => onRun(placeOf(run))}>
      Run again
    </Button>
  );

  if (isUnderWay(run)) {
    const { total, cost_basis } = run.costs.run;
    const spent = total ? ` · ${formatMoney(total, cost_basis !== "reported")} so far` : "";
    const label =
      run.status === "pending" ? `Run #${run.number} ${waitsFor(run)}` : `Run #${run.number}: ${landed}${spent}`;
    return (
      <Card>
        <div className="flex items-center gap-4 px-4 pt-3 pb-2">
          <div className="min-w-0 flex-1">
            <Progress label={label} done={run.landed_results} total={run.expected_results} />
          </div>
          {onRun && (
            <Button icon={Square} disabled={cancel.isPending} onClick={() => cancel.mutate(undefined)}>
              Cancel run
            </Button>
          )}
        </div>
      </Card>
    );
  }
  if (run.status !== "complete") {
    const ending = run.status === "failed" ? "failed" : "was cancelled";
    return (
      <Callout
        tone={run.status === "failed" ? "danger" : "neutral"}
        title={`Run #${run.number} ${ending}${run.landed_results ? ` after ${landed}` : ""}`}
      >
        {run.error_message && (
          <p>
            <ServerMessage text={run.error_message} />
          </p>
        )}
        {run.id === evaluation.latest_run?.id && again}
      </Callout>
    );
  }
  if (run.sandbox && !run.is_own_sandbox) {
    return (
      <Callout tone="neutral" title={`Run #${run.number} ran against ${usedName(run.sandbox)}`}>
        <p>
          {run.terms.direct
            ? `The checkout’s own ${evaluation.agent.name} answered, with its instructions and its tools.`
            : `${evaluation.agent.name} had the sandbox’s tools, in place of its own of the same name.`}
          {run.id !== evaluation.headline_run_id && " Its results are left out of the agent’s pass rate."}
        </p>
      </Callout>
    );
  }
  if (run.id !== evaluation.headline_run_id) return null;
  const idle = evaluation.latest_run && !isUnderWay(evaluation.latest_run);
  if (evaluation.standing !== "stale") {
    const coverage = coverageOf(evaluation, run);
    if (!coverage) return null;
    return (
      <Callout tone="warning" title={`Run #${run.number} is a partial run, of ${coverage}`}>
        <p>As the newest complete run, it is all that this evaluation adds to the agent’s pass rate.</p>
        {idle && onRun && (
          <Button size="sm" icon={Play} onClick={() => onRun({})}>
            Run all of it
          </Button>
        )}
      </Callout>
    );
  }
  return (
    <Callout tone="warning" title={`Run #${run.number} is stale`}>
      <p>
        {run.agent_version ? `It scored version ${run.agent_version.number}, and ` : "It names no release, and "}
        <Link
          to="/agents/$agentId"
          params={{ agentId: evaluation.agent_id }}
          search={{ tab: "versions" }}
          className="link"
        >
          {evaluation.agent.name} {run.agent_version ? "has changed since" : "has releases"}
        </Link>
        . Its results are left out of the agent’s pass rate.
      </p>
      {idle && again}
    </Callout>
  );
}
