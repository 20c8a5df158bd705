import { useQuery } from "@tanstack/react-query";
import { useParams } from "@tanstack/react-router";
import clsx from "clsx";
import { FlaskConical, Play, SearchX } from "lucide-react";
import { useLayoutEffect, useState } from "react";
import { isMissing } from "@/api/client";
import { useCan } from "@/api/console";
import { AskAboutRun } from "@/assistant/ask-why";
import { VerifiesFix } from "@/fixing/origin";
import { useUrlState } from "@/lib/search";
import { detour } from "@/shell/detour";
import { Button } from "@/ui/button";
import { Card, Page } from "@/ui/page";
import { EmptyState, Loaded } from "@/ui/states";
import { StandingBadge } from "../parts/standing";
import type { Evaluation, Selection } from "../queries";
import { SamplingScores } from "../sampling/run";
import { launcherOf } from "../start/launcher";
import { RunDialog } from "../start/run-dialog";
import { Commands } from "./commands";
import { DrillDown } from "./drill/panel";
import { Facts } from "./facts";
import { Fixes } from "./fixes";
import { Footer } from "./footer";
import { Crumbs, Part, WithEvaluation } from "./frame";
import { Scenarios } from "./matrix/scenarios";
import { NO_FILTERS, useSheet } from "./matrix/sheet";
import { Models } from "./models";
import { usePlace } from "./place";
import { runQuery } from "./queries";
import { RunState } from "./run-state";
import { Runs } from "./runs";

export default function EvaluationPage() {
  const { evaluationId } = useParams({ from: "/evaluations/$evaluationId" });
  return (
    <WithEvaluation id={evaluationId}>
      {(evaluation) => <Suite key={evaluation.id} evaluation={evaluation} />}
    </WithEvaluation>
  );
}

function Suite({ evaluation }: { evaluation: Evaluation }) {
  const [search, update] = useUrlState();
  const mayRun = useCan("edit_evaluations");
  const [starting, setStarting] = useState<Selection | null>(null);
  // A run that someone else starts joins the list, and leaves the one being read where it is.
  const [openedOn, setOpenedOn] = useState(evaluation.latest_run?.id);
  if (!openedOn && evaluation.latest_run) setOpenedOn(evaluation.latest_run.id);

  const runId = search.run ?? openedOn;
  const query = useQuery({ ...runQuery({ evaluation_id: evaluation.id, run_id: runId ?? "" }), enabled: !!runId });
  const run = query.data;
  const sheet = useSheet(evaluation, runId);
  const scroller = usePlace();
  useLayoutEffect(() => detour.set(null), []);
  const start = mayRun ? setStarting : undefined;

  return (
    <Page
      title={evaluation.name}
      before={<Crumbs />}
      beside={<StandingBadge standing={evaluation.standing} />}
      actions={
        <>
          {run && <AskAboutRun evaluation={evaluation} run={run} />}
          <Commands evaluation={evaluation} onRun={() => setStarting({})} />
        </>
      }
    >
      <div className="relative flex min-h-0 flex-1 flex-col">
        <div className={clsx("flex min-h-0 flex-1 flex-col", search.scenario && "max-md:invisible")}>
          <Facts evaluation={evaluation} />
          <div {...scroller} className="relative min-h-0 flex-1 space-y-6 overflow-y-auto p-4">
            {runId ? (
              <Runs evaluation={evaluation} selected={runId} run={run} />
            ) : (
              <NeverRun evaluation={evaluation} onRun={start} />
            )}
            {isMissing(query.error) ? (
              <EmptyState icon={SearchX} title="This evaluation has no such run">
                <Button onClick={() => update({ run: undefined })}>Show the latest</Button>
              </EmptyState>
            ) : (
              <>
                {runId && !run && <Loaded query={query}>{() => null}</Loaded>}
                {run && <VerifiesFix run={run} />}
                {run && <RunState evaluation={evaluation} run={run} onRun={start} />}
                {run && <Models run={run} />}
                {run && evaluation.kind === "sampling" && (
                  <Part title="Criteria">
                    <SamplingScores run={run} />
                  </Part>
                )}
                {(run || (!runId && evaluation.kind === "scenario")) && (
                  <Scenarios evaluation={evaluation} run={run} sheet={sheet} onRun={start} />
                )}
                {run && <Fixes evaluation={evaluation} run={run} />}
                {(run || !runId) && <Footer evaluation={evaluation} run={run} />}
              </>
            )}
          </div>
        </div>
        {search.scenario && (run || !runId) && (
          <DrillDown evaluation={evaluation} run={run} sheet={sheet} scenarioKey={search.scenario} onRun={start} />
        )}
      </div>
      {starting && (
        <RunDialog
          launcher={launcherOf(evaluation.id)}
          evaluation={evaluation}
          selection={starting}
          onClose={() => setStarting(null)}
          onStarted={({ id }) => {
            const scenario = starting.keys?.length === 1 ? starting.keys[0] : undefined;
            update({ ...NO_FILTERS, run: id, scenario, model: undefined });
          }}
        />
      )}
    </Page>
  );
}

function NeverRun({ evaluation, onRun }: { evaluation: Evaluation; onRun?: (selection: Selection) => void }) {
  const description =
    evaluation.kind === "scenario"
      ? "A run replays each scenario on each model, and names the fault behind every failure. You see what it will cost before it starts."
      : `A run scores the newest ${evaluation.sample_size} answers of ${evaluation.agent.name} against the criteria.`;
  return (
    <Card>
      <EmptyState icon={FlaskConical} title="It has not run yet" description={description}>
        {onRun && (
          <Button icon={Play} onClick={() => onRun({})}>
            Start the first run
          </Button>
        )}
      </EmptyState>
    </Card>
  );
}
