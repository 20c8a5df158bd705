import { RotateCw } from "lucide-react";
import { useDeferredValue, useEffect, useState } from "react";
import type { Schemas } from "@/api/client";
import { connected } from "@/api/live";
import { Dot } from "@/ui/badge";
import { Callout } from "@/ui/callout";
import { ServerMessage } from "@/ui/server-message";
import { Reply } from "../blocks/reply";
import { isBrowsing } from "../browser/pane";
import { Speaker } from "../conversation/speaker";
import { RequestCard } from "../requests/request-card";
import { stepsOf } from "./activity";
import { useDraft } from "./draft";
import { isPaused, isWorking, type RunDetail } from "./queries";

const USUAL_WAIT_MS = 2000;

/** What a run in flight is doing beyond its stored messages: streaming, retrying, or waiting for someone. */
export function RunProgress({ page }: { page: Schemas["RunPage"] }) {
  const { run, input_requests } = page;
  return (
    <>
      {isWorking(run.status) && <Retry run={run} />}
      {!isPaused(run) && <Draft page={page} />}
      <div className="space-y-2 pt-2 pl-7.5 empty:hidden max-sm:has-[article]:pl-0">
        {input_requests.map((request) => (
          <RequestCard key={request.id} request={request} besideBrowser={isBrowsing(run)} />
        ))}
        {run.waiting_for ? <Unclaimed why={run.waiting_for} /> : isWorking(run.status) && <Doing run={run} />}
      </div>
    </>
  );
}

/** A run that is left to the workers always waits for a moment, which is no cause for a warning. */
function Unclaimed({ why }: { why: string }) {
  const [isLate, setLate] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setLate(true), USUAL_WAIT_MS);
    return () => clearTimeout(timer);
  }, []);
  if (!isLate) return null;
  return (
    <Callout tone="warning" title="No process can take this run yet">
      <ServerMessage text={why} />
    </Callout>
  );
}

function Draft({ page }: { page: Schemas["RunPage"] }) {
  const draft = useDraft(page);
  // Parsing a long reply again for each piece must not hold up typing.
  const shown = useDeferredValue(draft);
  if (!draft) return null;
  return (
    <Speaker as="assistant">
      <Reply text={shown} streaming />
    </Speaker>
  );
}

/** Why the model is being asked again, until it has answered. */
function Retry({ run: { logs } }: { run: RunDetail }) {
  const last = logs.findLast((entry) => entry.kind === "llm" && entry.status !== "started");
  if (last?.status !== "error") return null;
  return (
    <p role="status" className="flex gap-1.5 pt-2 pl-7.5 text-sm text-warning wrap-anywhere">
      <RotateCw className="mt-0.75 size-3" />
      <span>
        <ServerMessage text={last.detail ?? ""} />
      </span>
    </p>
  );
}

function Doing({ run }: { run: RunDetail }) {
  const isConnected = connected.use();
  if (isPaused(run)) {
    return (
      <Callout tone="warning" title="Paused: a person has the browser">
        <p>The agent does nothing until it is handed back, and the wait does not count against its time limit.</p>
      </Callout>
    );
  }
  const open = stepsOf(run.logs).filter((step) => step.status === "started");
  const calling = open.map((step) => step.label).join(", ");
  const doing = calling ? `Calling ${calling}…` : run.logs.length ? "Working…" : "Starting…";
  return <Working text={isConnected ? doing : "The console does not answer. The run goes on when it is back."} />;
}

export function Working({ text }: { text: string }) {
  return (
    <p role="status" className="flex min-h-6 items-center gap-2 text-sm text-muted wrap-anywhere">
      <Dot tone="accent" pulse />
      {text}
    </p>
  );
}
