import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Wrench } from "lucide-react";
import { api, type Schemas } from "@/api/client";
import { useCan } from "@/api/console";
import { refreshOn } from "@/api/live";
import { ActivityFeed } from "@/runs/detail/activity";
import { CancelRun } from "@/runs/detail/cancel";
import { isInFlight, isWorking, type RunDetail, runQuery } from "@/runs/detail/queries";
import { RunBadge } from "@/runs/detail/status";
import { RequestCard } from "@/runs/requests/request-card";
import { Button, buttonStyle } from "@/ui/button";
import { FormError } from "@/ui/field";
import { PlainText } from "@/ui/markdown";
import { ServerMessage } from "@/ui/server-message";
import { Switch } from "@/ui/switch";
import { type Project, useProjectMutation } from "../queries";

type Setup = Schemas["SetupSummary"];

/** What waits for a person, and the assistant for as long as there is a boot to mend. */
export function SetupAssistant({ project }: { project: Project }) {
  const { setup, sandbox } = project;
  const isMending = sandbox?.status === "failed" || isInFlight(setup?.run?.status) || Boolean(setup?.automatic_runs);
  return (
    <>
      <Requests project={project} />
      {setup && isMending && <Assistant project={project} setup={setup} />}
    </>
  );
}

function Requests({ project }: { project: Project }) {
  const { data, error } = useQuery({
    queryKey: ["input-requests", "of-project", project.id],
    queryFn: ({ signal }) =>
      api.get("/api/projects/{project_id}/input_requests", { path: { project_id: project.id }, signal }),
    staleTime: 0,
    meta: refreshOn("input_request"),
  });
  if (error && project.pending_input_requests) return <FormError error={error} />;
  if (!data?.input_requests.length) return null;
  return (
    <section aria-label="Waiting for you" className="space-y-2">
      {data.input_requests.toReversed().map((request) => (
        <RequestCard key={request.id} request={request} />
      ))}
    </section>
  );
}

function Assistant({ project, setup }: { project: Project; setup: Setup }) {
  const mayManage = useCan("manage_project_secrets");
  const run = useQuery({ ...runQuery(setup.run?.id ?? ""), enabled: Boolean(setup.run) }).data?.run;
  const path = { project_id: project.id };
  const start = useProjectMutation(() => api.post("/api/projects/{project_id}/setup", { path }));
  const change = useProjectMutation((auto: boolean) =>
    api.patch("/api/projects/{project_id}/setup", { path, body: { auto } }),
  );
  const isBusy = isInFlight((run ?? setup.run)?.status);
  const hindrance = setup.reason ?? setup.skipped_because;
  const error = start.error ?? change.error;
  return (
    <section aria-label="Setup assistant" className="overflow-hidden rounded-lg border">
      <div className="flex min-h-10 flex-wrap items-center gap-x-3 gap-y-1.5 bg-sunken py-1.5 pr-1.5 pl-3">
        <h2 className="flex items-center gap-2 font-medium">
          <Wrench className="text-muted" /> Setup assistant
        </h2>
        {run && <RunBadge run={run} />}
        {/* biome-ignore lint/a11y/noLabelWithoutControl: Switch renders the input */}
        <label className="flex items-center gap-2 pr-1.5 text-sm text-soft sm:ml-auto">
          <Switch
            checked={change.isPending ? change.variables : setup.auto}
            disabled={!mayManage}
            onChange={(event) => change.mutate(event.target.checked)}
          />
          Start when a boot fails
        </label>
        {run && isBusy && <CancelRun runId={run.id} />}
        {!isBusy && mayManage && setup.available && project.sandbox?.status === "failed" && (
          <Button disabled={start.isPending} onClick={() => start.mutate(undefined)}>
            {run ? "Ask it again" : "Ask it"}
          </Button>
        )}
      </div>
      <div className="space-y-2.5 border-t p-3">
        {error && <FormError error={error} />}
        {hindrance && !isBusy && (
          <p className="text-soft">
            <ServerMessage text={hindrance} />
          </p>
        )}
        {run && <LastRun run={run} />}
        {!run && !hindrance && (
          <p className="text-soft">It reads the boot's logs, sets what is not secret, and asks you for what is.</p>
        )}
      </div>
    </section>
  );
}

/** Its words are plain text with no link to follow, since the repository's logs may have chosen them. */
function LastRun({ run }: { run: RunDetail }) {
  const calls = { ...run, logs: run.logs.filter((entry) => entry.kind !== "llm") };
  return (
    <>
      {run.output && <PlainText text={run.output} />}
      {run.error_message && (
        <p className={run.status === "failed" ? "text-danger wrap-anywhere" : "text-soft"}>
          <ServerMessage text={run.error_message} />
        </p>
      )}
      <div className="flex items-start justify-between gap-3">
        <details open={isWorking(run.status)} className="min-w-0 flex-1 space-y-2">
          <summary className="w-fit cursor-pointer py-0.5 text-sm text-muted">What it did</summary>
          <ActivityFeed run={calls} />
        </details>
        <Link to="/runs/$runId" params={{ runId: run.id }} className={buttonStyle({ variant: "ghost", size: "sm" })}>
          Open the run
        </Link>
      </div>
    </>
  );
}
