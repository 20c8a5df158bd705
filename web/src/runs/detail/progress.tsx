import { RotateCw } from "lucide-react";
import { useDeferredValue } from "react";
import type { Schemas } from "@/api/client";
import { connected } from "@/api/live";
import { Dot } from "@/ui/badge";
import { Callout } from "@/ui/callout";
import { ServerMessage } from "@/ui/server-message";
import { Reply } from "../blocks/reply";
import { Speaker } from "../conversation/speaker";
import { RequestCard } from "../requests/request-card";
import { stepsOf } from "./activity";
import { useDraft } from "./draft";
import { isWorking, type RunDetail } from "./queries";

/** What a run in flight is doing beyond its stored messages: streaming, retrying, or waiting for someone. */
export function RunProgress({ page }: { page: Schemas["RunPage"] }) {
  const { run, input_requests } = page;
  return (
    <>
      <Draft page={page} />
      <div className="space-y-2 pt-2 pl-7.5 empty:hidden max-sm:has-[article]:pl-0">
        {input_requests.toReversed().map((request) => (
          <RequestCard key={request.id} request={request} />
        ))}
        {run.waiting_for ? (
          <Callout tone="warning" title="No process can take this run yet">
            <ServerMessage text={run.waiting_for} />
          </Callout>
        ) : (
          isWorking(run.status) && <Doing run={run} />
        )}
      </div>
    </>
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

function Doing({ run }: { run: RunDetail }) {
  const open = stepsOf(run.logs).filter((step) => step.status === "started");
  const calling = open.map((step) => step.label).join(", ");
  const answered = run.logs.findLastIndex((entry) => entry.kind === "llm" && entry.status === "done");
  const setback = run.logs.slice(answered + 1).findLast((entry) => entry.kind === "llm" && entry.status === "error");
  const doing = calling ? `Calling ${calling}…` : run.logs.length ? "Working…" : "Starting…";
  return (
    <div role="status" className="space-y-1 text-sm text-muted wrap-anywhere">
      {setback && (
        <p className="flex gap-1.5 text-warning">
          <RotateCw className="mt-0.75 size-3" />
          {setback.detail}
        </p>
      )}
      <Working text={connected.use() ? doing : "The console does not answer. The run goes on when it is back."} />
    </div>
  );
}

export function Working({ text }: { text: string }) {
  return (
    <p className="flex min-h-6 items-center gap-2 text-sm text-muted">
      <Dot tone="accent" pulse />
      {text}
    </p>
  );
}
