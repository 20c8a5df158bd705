import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import { ArrowUpRight, Flag, KeyRound, ListChecks, MessageCircleQuestion, ShieldQuestion } from "lucide-react";
import { type MouseEvent, type ReactNode, useId } from "react";
import { useConsole } from "@/api/console";
import { formatDayMinute } from "@/lib/time";
import { Badge } from "@/ui/badge";
import { buttonStyle } from "@/ui/button";
import { Value } from "@/ui/code";
import { FormError } from "@/ui/field";
import { Fold } from "@/ui/fold";
import { KeyValues } from "@/ui/key-values";
import { PlainText } from "@/ui/markdown";
import { Time } from "@/ui/time";
import { Controls } from "./controls";
import { type InputRequest, settledBefore, useSettle } from "./queries";

const KINDS = {
  text: { icon: MessageCircleQuestion, asks: "has a question" },
  choice: { icon: ListChecks, asks: "asks you to choose" },
  confirm: { icon: ShieldQuestion, asks: "asks for approval" },
  secret: { icon: KeyRound, asks: "needs a secret" },
  checkpoint: { icon: Flag, asks: "needs you in its browser" },
};

const FOLD = { characters: 2000, lines: 24 };

/** The next card slides into the place of one that is answered, and a double click must not approve it unread. */
function ignoreRepeat(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target as Element).closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}

type Props = {
  request: InputRequest;
  /** Adds a link to the workbench, opened on its run. A checkpoint has one unless it is `besideBrowser`. */
  linkToRun?: boolean;
  besideBrowser?: boolean;
};

/** A paused call's question, with what answers it. */
export function RequestCard({ request, linkToRun, besideBrowser }: Props) {
  const promptId = useId();
  const { execution_enabled, member } = useConsole();
  // Not by permission: a host's checker may allow some requests and not all.
  const isViewer = member?.role === "viewer";
  const settle = useSettle(request);
  const before = settledBefore(settle.error);
  const status = before ?? settle.data?.input_request.status ?? request.status;
  const pending = status === "pending";
  const { icon: Icon, asks } = KINDS[request.kind];
  const linkToView = pending && request.kind === "checkpoint" && !besideBrowser;

  return (
    <article
      aria-label={`Request from ${request.agent.name}`}
      data-waiting={pending || undefined}
      className={clsx(
        "flex min-w-0 scroll-my-4 flex-col overflow-hidden rounded-lg border",
        pending && "border-warning/35",
      )}
    >
      <div className={clsx("flex min-h-9 items-center gap-2 pr-1.5 pl-3", pending ? "bg-warning-wash" : "bg-sunken")}>
        <Icon className={pending ? "text-warning" : "text-muted"} />
        <p className="flex min-w-0 flex-1 flex-wrap gap-x-1 py-1 text-soft">
          <span title={request.agent.name} className="truncate font-semibold text-ink">
            {request.agent.name}
          </span>{" "}
          {asks}
        </p>
        {!pending && <Outcome request={request} status={status} late={before !== undefined} />}
        {(linkToRun || linkToView) && (
          <Link
            to="/agents/$agentId/run"
            params={{ agentId: request.agent.id }}
            search={{ run: request.run_id }}
            className={buttonStyle({ variant: linkToView ? "secondary" : "ghost", size: "sm" })}
          >
            {linkToView ? "Open live view" : "Open in workbench"}
            <ArrowUpRight />
          </Link>
        )}
      </div>
      <div className="flex-1 space-y-2.5 p-3">
        <div id={promptId} className="font-medium">
          <Fold text={request.prompt} size={FOLD}>
            {(shown) => <PlainText text={shown} />}
          </Fold>
        </div>
        {request.kind === "confirm" && <Arguments request={request} />}
        {pending && (
          <fieldset
            onClickCapture={ignoreRepeat}
            disabled={settle.isPending || !execution_enabled || isViewer}
            className="min-w-0 space-y-2"
          >
            <Controls request={request} promptId={promptId} onDecide={settle.mutate} />
            {settle.error && <FormError error={settle.error} />}
            {isViewer && <p className="text-sm text-muted">A viewer cannot answer this. A member or an admin can.</p>}
            {!execution_enabled && (
              <p className="text-sm text-muted">Running agents is turned off here, so this cannot be answered.</p>
            )}
          </fieldset>
        )}
      </div>
      <About request={request} />
    </article>
  );
}

function Outcome({ request, status, late }: { request: InputRequest; status: string; late: boolean }) {
  if (late) return <Badge tone="warning">Already {status}</Badge>;
  const word = status === "answered" && request.kind === "confirm" ? "approved" : status;
  return (
    <Badge tone={status === "answered" ? "success" : "neutral"}>
      <span className="capitalize">{word}</span>
      {request.settled_by && ` by ${request.settled_by}`}
    </Badge>
  );
}

function Arguments({ request: { arguments: given, prompt } }: { request: InputRequest }) {
  if (given == null) return null;
  if (typeof given !== "object" || Array.isArray(given)) return <Value value={given} />;
  // `request_approval` has one argument, which is the prompt itself.
  if (Object.values(given).every((value) => value === prompt)) return null;
  return <KeyValues values={given as Record<string, unknown>} />;
}

function About({ request }: { request: InputRequest }) {
  return (
    <dl className="flex flex-wrap gap-x-4 gap-y-0.5 border-t bg-sunken px-3 py-1.5 text-sm">
      <Detail name="Tool">
        <span className="font-mono">{request.tool_name}</span>
      </Detail>
      <Detail name="Run">
        <Link to="/runs/$runId" params={{ runId: request.run_id }} title={request.run_id} className="link font-mono">
          {request.run_id.slice(0, 8)}
        </Link>
      </Detail>
      <Detail name="Acts for">{request.actor?.name ?? request.actor?.id ?? "no named user"}</Detail>
      <Detail name="Expires">
        {request.expires_at ? <Time at={request.expires_at} format={formatDayMinute} /> : "never"}
      </Detail>
    </dl>
  );
}

function Detail({ name, children }: { name: string; children: ReactNode }) {
  return (
    <div className="flex min-w-0 gap-1.5">
      <dt className="shrink-0 text-muted">{name}</dt>
      <dd className="truncate text-soft">{children}</dd>
    </div>
  );
}
