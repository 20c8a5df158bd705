import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Compass, FlaskConical, Pencil, Play } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useCan } from "@/api/console";
import { SuiteEditor } from "@/evaluations/editor/suite-editor";
import { type Evaluation, evaluationQuery } from "@/evaluations/queries";
import { RunDialog } from "@/evaluations/start/run-dialog";
import { RunLine } from "@/evaluations/suite/runs";
import { plural } from "@/lib/format";
import { isBooting } from "@/sandboxes/queries";
import { Button, buttonStyle } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { FormError } from "@/ui/field";
import { Card, Section } from "@/ui/page";
import { ServerMessage } from "@/ui/server-message";
import { EmptyState, Loaded } from "@/ui/states";
import type { Project } from "../queries";
import { projectLauncher, useOpenEvaluation } from "./queries";

const MOST_RUNS = 8;

export function ProjectRuns({ project }: { project: Project }) {
  const id = project.evaluation_id;
  const query = useQuery({ ...evaluationQuery(id ?? ""), enabled: !!id });
  const [isEditing, setEditing] = useState(false);
  const open = useOpenEvaluation(project);
  const mayWrite = [useCan("edit_evaluations"), useCan("replace_scenarios")].every(Boolean);
  const write = () => (id ? setEditing(true) : open.mutate(undefined, { onSuccess: () => setEditing(true) }));
  const editButton = (label: string) =>
    mayWrite && (
      <Button icon={Pencil} disabled={open.isPending} onClick={write}>
        {label}
      </Button>
    );
  const evaluation = query.data;
  if (id && !evaluation) return <Loaded query={query}>{() => null}</Loaded>;
  return (
    <>
      {evaluation?.scenario_count ? (
        <Runs project={project} evaluation={evaluation} edit={editButton("Edit scenarios")} />
      ) : (
        <Card>
          <EmptyState
            icon={FlaskConical}
            title="No scenarios yet"
            description="A scenario is a question that a user of the app would ask, with what a good answer holds. The explorer can propose some."
          >
            <Link to="." search={{ tab: "explorations" }} className={buttonStyle({ variant: "primary" })}>
              <Compass />
              Go to explorations
            </Link>
            {editButton("Write scenarios")}
          </EmptyState>
        </Card>
      )}
      {open.error && <FormError error={open.error} />}
      {evaluation && <SuiteEditor evaluation={evaluation} open={isEditing} onClose={() => setEditing(false)} />}
    </>
  );
}

function Runs({ project, evaluation, edit }: { project: Project; evaluation: Evaluation; edit: ReactNode }) {
  const [isStarting, setStarting] = useState(false);
  const mayRun = [useCan("edit_evaluations"), useCan("run_agents")].every(Boolean);
  const { id: evaluationId, runs, latest_run: latest } = evaluation;
  const pace = project.replays_at_once === 1 ? "one" : project.replays_at_once;
  const actions = (
    <div className="flex flex-wrap gap-2">
      <Link to="/evaluations/$evaluationId" params={{ evaluationId }} className={buttonStyle()}>
        Open evaluation
      </Link>
      {edit}
      {mayRun && (
        <Button variant="primary" icon={Play} onClick={() => setStarting(true)}>
          Run evaluation
        </Button>
      )}
    </div>
  );
  return (
    <Section
      title="Runs"
      description={`${plural(evaluation.scenario_count, "scenario")}, replayed ${pace} at a time on the sandbox’s database.`}
      action={actions}
    >
      {latest?.status === "pending" && project.sandbox && isBooting(project.sandbox) && (
        <Callout tone="neutral" title={`Run #${latest.number} starts once the sandbox serves`}>
          <Link to="." search={{ tab: "boot" }} className="link">
            Follow the boot
          </Link>
        </Callout>
      )}
      {latest?.status === "failed" && (
        <Callout tone="danger" title={`Run #${latest.number} failed`}>
          <p>
            <ServerMessage text={latest.error_message?.split("\n")[0] ?? ""} />
          </p>
        </Callout>
      )}
      <Card>
        <ol aria-label="Runs" className="divide-y">
          {runs.slice(0, MOST_RUNS).map((run) => (
            <li key={run.id}>
              <RunLine run={run} selected={false} />
            </li>
          ))}
          {!runs.length && <li className="p-4 text-muted">It has not run yet. A run boots the sandbox if it must.</li>}
        </ol>
      </Card>
      {isStarting && (
        <RunDialog
          evaluation={evaluation}
          launcher={projectLauncher(project, evaluationId)}
          onClose={() => setStarting(false)}
          onStarted={() => setStarting(false)}
        />
      )}
    </Section>
  );
}
