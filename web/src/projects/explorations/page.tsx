import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { Link, useParams } from "@tanstack/react-router";
import { Check, Compass, Eye, FlaskConical, Play, Square } from "lucide-react";
import { useState } from "react";
import { api, isMissing } from "@/api/client";
import { useCan } from "@/api/console";
import { plural } from "@/lib/format";
import { useUrlState } from "@/lib/search";
import { formatDayMinute } from "@/lib/time";
import { Button, buttonStyle } from "@/ui/button";
import { Crumb } from "@/ui/crumb";
import { LiveIndicator } from "@/ui/live-indicator";
import { Page } from "@/ui/page";
import { EmptyState, Loaded, NoSuch } from "@/ui/states";
import { toast } from "@/ui/toast";
import { LiveWalk } from "../explorer/live";
import { problemsIn } from "./decisions";
import { useDesk } from "./desk";
import { Facts } from "./facts";
import { Filters } from "./filters";
import { StatusBadge } from "./marks";
import { Notices } from "./notices";
import { Panes } from "./panes";
import { isWalking, type Review, reviewQuery } from "./queries";
import { AcceptAndRun } from "./run-dialog";

export default function ExplorationPage() {
  const { id } = useParams({ from: "/explorations/$id" });
  const query = useQuery(reviewQuery(id));
  if (query.data && !isMissing(query.error)) return <Reviewing key={id} review={query.data} />;
  return (
    <Page title="Exploration">
      {isMissing(query.error) ? (
        <NoSuch thing="exploration" why="Its project or its evaluation may have been deleted." to="/projects">
          Go to projects
        </NoSuch>
      ) : (
        <Loaded query={query}>{() => null}</Loaded>
      )}
    </Page>
  );
}

function Reviewing({ review }: { review: Review }) {
  const { exploration, project, evaluation } = review;
  const [search, update] = useUrlState();
  const isWatching = isWalking(exploration) && search.browser !== "hidden";
  const desk = useDesk(review);
  const [toRun, setToRun] = useState<number[]>();
  const mayEdit = useCan("edit_evaluations");
  const mayAccept = useCan("replace_scenarios") && mayEdit;
  const mayRun = useCan("run_agents");
  const ids = [...desk.selected];
  const hasOpen = desk.candidates.some(({ state }) => state === "proposed");

  async function acceptSelected() {
    const refusal = await desk.decide(ids, "accepted");
    if (!refusal) return toast(`${plural(ids.length, "scenario")} joined the evaluation.`);
    const [first] = Object.keys(problemsIn(refusal));
    if (first) desk.setCursor(Number(first));
  }

  const actions = (
    <>
      {isWalking(exploration) && (
        <Button
          variant="ghost"
          icon={Eye}
          aria-pressed={isWatching}
          onClick={() => update({ browser: isWatching ? "hidden" : undefined })}
        >
          Live browser
        </Button>
      )}
      {mayEdit && isWalking(exploration) && <Stop id={exploration.id} />}
      {mayAccept && hasOpen && (
        <>
          <Button icon={Check} disabled={ids.length === 0} onClick={acceptSelected}>
            Accept {ids.length} selected
          </Button>
          {mayRun && (
            <Button variant="primary" icon={Play} disabled={ids.length === 0} onClick={() => setToRun(ids)}>
              Accept and run…
            </Button>
          )}
        </>
      )}
      {!hasOpen && evaluation && exploration.counts.accepted > 0 && (
        <Link
          to="/evaluations/$evaluationId"
          params={{ evaluationId: evaluation.id }}
          className={buttonStyle({ variant: "primary" })}
        >
          <FlaskConical />
          Open the evaluation
        </Link>
      )}
    </>
  );
  return (
    <Page
      title={`Exploration of ${formatDayMinute(exploration.created_at)}`}
      before={<Owner review={review} />}
      beside={
        <>
          <StatusBadge exploration={exploration} />
          {isWalking(exploration) && <LiveIndicator />}
        </>
      }
      actions={actions}
    >
      <Facts review={review} />
      <Notices review={review} />
      <div className="flex min-h-0 flex-1 max-xl:flex-col-reverse">
        <div className="flex min-h-0 min-w-0 flex-1 flex-col">
          {desk.candidates.length > 0 ? (
            <>
              <Filters candidates={desk.candidates} />
              <Panes
                review={review}
                desk={desk}
                onAcceptSelected={mayAccept && ids.length ? acceptSelected : undefined}
              />
            </>
          ) : (
            <NoCandidates isYet={isWalking(exploration)} />
          )}
        </div>
        {isWatching && project && (
          <div className="shrink-0 overflow-y-auto p-3 empty:hidden max-xl:max-h-[40vh] max-xl:border-b xl:w-2/5 xl:border-l">
            <LiveWalk projectId={project.id} />
          </div>
        )}
      </div>
      {toRun && <AcceptAndRun review={review} ids={toRun} submit={desk.submit} onClose={() => setToRun(undefined)} />}
    </Page>
  );
}

function NoCandidates({ isYet }: { isYet: boolean }) {
  return isYet ? (
    <EmptyState
      icon={Compass}
      title="The explorer is on its way"
      description="Each question appears here as it is proposed."
    />
  ) : (
    <EmptyState
      icon={Compass}
      title="It proposed nothing"
      description="Its run shows what it saw. If the app needs a sign-in, set one on the project's Explorations tab."
    />
  );
}

function Owner({ review: { project, evaluation } }: { review: Review }) {
  if (project) {
    return (
      <Crumb to="/projects/$projectId" params={{ projectId: project.id }} search={{ tab: "explorations" }}>
        {project.name}
      </Crumb>
    );
  }
  return (
    evaluation && (
      <Crumb to="/evaluations/$evaluationId" params={{ evaluationId: evaluation.id }}>
        {evaluation.name}
      </Crumb>
    )
  );
}

function Stop({ id }: { id: string }) {
  const client = useQueryClient();
  const stop = useMutation({
    mutationFn: () => api.post("/api/explorations/{exploration_id}/stop", { path: { exploration_id: id } }),
    onSettled: () => client.invalidateQueries({ queryKey: ["explorations"] }),
  });
  return (
    <Button icon={Square} disabled={stop.isPending} onClick={() => stop.mutate()}>
      Stop and review
    </Button>
  );
}
