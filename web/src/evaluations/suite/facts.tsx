import { Link } from "@tanstack/react-router";
import { RepositoryFact } from "@/fixing/repository";
import { formatCount } from "@/lib/format";
import { formatDayMinute } from "@/lib/time";
import { CandidatesFact } from "@/projects/explorations/of-evaluation";
import { RunBadge } from "@/runs/detail/status";
import { usedName } from "@/sandboxes/against";
import { FACT_LINK, Fact } from "@/ui/fact";
import { Time } from "@/ui/time";
import { Delta } from "../parts/delta";
import { formatPasses } from "../parts/format";
import { coverageOf } from "../parts/partial";
import type { Evaluation, RunSummary } from "../queries";

/** The evaluation as it stands, whichever run is being read. */
export function Facts({ evaluation }: { evaluation: Evaluation }) {
  const { agent, latest_run: latest, agreement } = evaluation;
  const headline = latest?.id === evaluation.headline_run_id ? latest : evaluation.headline_run;
  return (
    <dl className="flex shrink-0 flex-wrap gap-x-4 gap-y-1 border-b px-4 py-2.5 sm:gap-x-6">
      <Fact name="Agent">
        <Link to="/agents/$agentId" params={{ agentId: agent.id }} className={FACT_LINK}>
          {agent.name}
        </Link>
      </Fact>
      {evaluation.kind === "scenario" && <RepositoryFact evaluationId={evaluation.id} />}
      {evaluation.kind === "scenario" ? (
        <Fact name="Scenarios">{formatCount(evaluation.scenario_count)}</Fact>
      ) : (
        <Fact name="Sample size">{evaluation.sample_size}</Fact>
      )}
      <CandidatesFact evaluationId={evaluation.id} />
      {latest && (
        <Fact name="Latest run">
          <span className="flex items-center gap-1.5">
            <RunLink run={latest} />
            {latest.completed_at && latest.status === "complete" ? (
              <span className="font-normal text-soft max-sm:hidden">
                <Time at={latest.completed_at} format={formatDayMinute} />
              </span>
            ) : (
              <RunBadge run={latest} />
            )}
          </span>
        </Fact>
      )}
      {latest?.sandbox && (
        <Fact name="Against">
          <Link to="/sandboxes/$sandboxId" params={{ sandboxId: latest.sandbox.session_id }} className={FACT_LINK}>
            {usedName(latest.sandbox)}
          </Link>
        </Fact>
      )}
      {headline && (
        <Fact name={headline === latest ? "Passed" : `Passed in #${headline.number}`}>
          {formatPasses({ passed: headline.passed, total: headline.landed_results })}
        </Fact>
      )}
      {headline && coverageOf(evaluation, headline) && (
        <div>
          <dt className="text-xs text-muted">Partial run</dt>
          <dd className="font-medium text-warning">{coverageOf(evaluation, headline)}</dd>
        </div>
      )}
      {headline?.delta?.partial === false && (
        <Fact name="Change">
          <Delta delta={headline.delta} />
        </Fact>
      )}
      {agreement.reviewed > 0 && (
        <Fact name="People agree with the judge" title="Of the judged results that a person has reviewed, in any run">
          {formatPasses({ passed: agreement.agreed, total: agreement.reviewed })}
        </Fact>
      )}
    </dl>
  );
}

const RunLink = ({ run }: { run: RunSummary }) => (
  <Link to="." search={{ run: run.id }} className={FACT_LINK}>
    #{run.number}
  </Link>
);
