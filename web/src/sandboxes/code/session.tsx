import { useQuery } from "@tanstack/react-query";
import { LoaderCircle, Square } from "lucide-react";
import { useCan } from "@/api/console";
import { formatCost, formatCount, formatDuration, plural } from "@/lib/format";
import { formatDayMinute } from "@/lib/time";
import { Button } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { FormError } from "@/ui/field";
import { Fold } from "@/ui/fold";
import { ServerMessage } from "@/ui/server-message";
import { Loaded } from "@/ui/states";
import { Time } from "@/ui/time";
import { DiffView } from "../publishing/diff-view";
import { type CodeSession, codeSessionQuery, RUNNER_LABELS, useCancelCodeSession } from "./queries";
import { CodeStatus, runnerAndModel } from "./status";
import { Transcript } from "./transcript";

const PROMPT_FOLD = { characters: 500, lines: 5 };

type Props = { sandboxId: string; id: string };

/** A session as it goes: its prompt, each event, how it ended, and the checkout's diff. */
export function CodeSessionView({ sandboxId, id }: Props) {
  const may = useCan("run_commands");
  const query = useQuery({ ...codeSessionQuery(sandboxId, id), enabled: may });
  if (!may) {
    return (
      <p className="text-muted">
        A session's steps and diff show the repository's code, so reading them needs the permission run_commands.
      </p>
    );
  }
  return (
    <Loaded query={query}>
      {(session) => (
        <article key={id} aria-label="Code session" className="min-w-0 space-y-3">
          <Heading session={session} />
          <div className="rounded-lg bg-accent-wash px-3 py-2">
            <Fold text={session.prompt} size={PROMPT_FOLD}>
              {(shown) => <p className="whitespace-pre-wrap wrap-anywhere">{shown}</p>}
            </Fold>
          </div>
          <Transcript entries={session.transcript} isLive={session.diff_pending} />
          {session.dropped_events > 0 && (
            <p className="text-sm text-muted">
              Past the limit of 1,000 events, {formatCount(session.dropped_events)} were not kept.
            </p>
          )}
          {session.error_message && <Failure session={session} />}
          <p role="status" className="flex items-center gap-2 text-sm text-soft">
            {session.diff_pending && <LoaderCircle className="text-accent motion-safe:animate-spin" />}
            {session.diff_pending ? progressOf(session) : figuresOf(session)}
          </p>
          <Changes session={session} />
        </article>
      )}
    </Loaded>
  );
}

function Heading({ session }: { session: CodeSession }) {
  const cancel = useCancelCodeSession(session.sandbox_id, session.id);
  return (
    <>
      <div className="flex min-h-7 flex-wrap items-center gap-x-2 gap-y-1">
        <span className="font-medium wrap-anywhere">{runnerAndModel(session)}</span>
        <CodeStatus session={session} />
        <span className="flex-1 whitespace-nowrap text-sm text-muted">
          <Time at={session.created_at} format={formatDayMinute} />
          {session.started_by && ` · ${session.started_by}`}
        </span>
        {(session.status === "queued" || session.status === "running") && (
          <Button icon={Square} disabled={cancel.isPending} onClick={() => cancel.mutate()}>
            Cancel
          </Button>
        )}
      </div>
      {cancel.error && <FormError error={cancel.error} />}
    </>
  );
}

function Failure({ session }: { session: CodeSession }) {
  const [title = "", ...rest] = (session.error_message ?? "").split("\n");
  return (
    <Callout tone={session.status === "failed" ? "danger" : "neutral"} title={<ServerMessage text={title} />}>
      {rest.length > 0 && <pre className="whitespace-pre-wrap font-mono text-sm">{rest.join("\n")}</pre>}
    </Callout>
  );
}

function Changes({ session }: { session: CodeSession }) {
  if (session.diff === null && !session.diff_error) return null;
  return (
    <section aria-label="Changes" className="space-y-2 border-t pt-3">
      <h2 className="text-sm font-medium text-muted">All that the checkout had changed by then</h2>
      {session.diff === null ? <p className="text-muted">{session.diff_error}</p> : <DiffView diff={session.diff} />}
      {session.diff_truncated && (
        <p className="text-sm text-muted">The diff is cut at 500 KB. The Pull request tab reads the checkout itself.</p>
      )}
    </section>
  );
}

function progressOf({ status, runner }: CodeSession): string {
  if (status === "queued") return "Waiting to start…";
  return status === "cancelled" ? `Waiting for ${RUNNER_LABELS[runner]} to stop…` : "Working…";
}

function figuresOf({ num_turns, total_cost_usd, input_tokens, output_tokens, duration_ms, started_at }: CodeSession) {
  const figures = [
    num_turns !== null && plural(num_turns, "turn"),
    input_tokens !== null && `${formatCount(input_tokens)} tokens in, ${formatCount(output_tokens)} out`,
    total_cost_usd !== null && formatCost(total_cost_usd),
    duration_ms !== null && formatDuration(duration_ms),
  ];
  return started_at ? figures.filter(Boolean).join(" · ") : "It never started.";
}
