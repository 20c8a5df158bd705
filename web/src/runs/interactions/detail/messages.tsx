import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { MessagesSquare } from "lucide-react";
import { useMemo } from "react";
import { formatDuration, formatEstimate } from "@/lib/format";
import { formatMoment } from "@/lib/time";
import { replayLink, sessionOfRun } from "@/sessions/replay-link";
import { Button } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { EmptyState } from "@/ui/states";
import { Speaker, Typed } from "../../conversation/speaker";
import { Transcript } from "../../conversation/transcript";
import { FOOTER_LINK } from "../../detail/footer";
import { RunBadge } from "../../detail/status";
import { RequestCard } from "../../requests/request-card";
import { type Interaction, type InteractionRun, waitingQuery } from "../queries";

type Props = { interaction: Interaction; earlier: { load: () => void; busy: boolean } | null };

export function Messages({ interaction, earlier }: Props) {
  const { source, instructions } = interaction;
  const runs = useMemo(() => new Map(interaction.runs.map((run) => [run.id ?? run.trace_id, run])), [interaction.runs]);
  // A reported message's id begins with its trace's, which then stands for its run.
  const messages = useMemo(
    () =>
      source === "platform"
        ? interaction.messages
        : interaction.messages.map((message) => ({ ...message, run_id: String(message.id).replace(/:\d+$/, "") })),
    [source, interaction.messages],
  );

  if (!messages.length && !earlier) {
    const why = {
      platform: "Open it in the workbench to send the first one.",
      telemetry: "Its traces carry no message content. A trace's own page says how to turn that on.",
    };
    return <EmptyState icon={MessagesSquare} title="No messages" description={why[source]} />;
  }
  return (
    // Reversed, so that it opens at the newest turn and stays in place as earlier ones are added.
    <section aria-label="Messages" className="relative flex min-h-0 flex-1 flex-col-reverse overflow-y-auto">
      <div className="mx-auto mb-auto w-full max-w-3xl px-4 pb-10">
        {instructions && (
          <Speaker as="system">
            <Typed by="system" text={instructions} />
          </Speaker>
        )}
        {earlier && (
          <div className="flex justify-center pt-4">
            <Button disabled={earlier.busy} onClick={earlier.load}>
              Show earlier messages
            </Button>
          </div>
        )}
        <Transcript messages={messages} runs={runs} afterRun={(id) => <AfterRun run={runs.get(id)} />} />
      </div>
    </section>
  );
}

function AfterRun({ run }: { run: InteractionRun | undefined }) {
  if (!run) return null;
  const figures = [
    formatMoment(run.created_at),
    run.duration_ms !== null && formatDuration(run.duration_ms),
    run.cost && formatEstimate(run.cost),
  ];
  return (
    <div className="space-y-1.5 pt-1.5 pl-7.5">
      {run.status === "awaiting_input" && run.id && <Requests runId={run.id} />}
      {run.status === "failed" && run.error && <Callout tone="danger" title={run.error} />}
      <p className="flex min-h-6 flex-wrap items-center gap-x-3 text-sm text-muted tabular-nums">
        {run.status !== "complete" && <RunBadge run={run} />}
        {figures.filter(Boolean).join(" · ")}
        <Link {...replayLink(sessionOfRun(run.id, run))} className={FOOTER_LINK}>
          Replay
        </Link>
        <Link to="/traces/$traceId" params={{ traceId: run.trace_id }} className={FOOTER_LINK}>
          Trace
        </Link>
        {run.id && (
          <Link to="/runs/$runId" params={{ runId: run.id }} className={FOOTER_LINK}>
            Run details
          </Link>
        )}
      </p>
    </div>
  );
}

function Requests({ runId }: { runId: string }) {
  const { data } = useQuery(waitingQuery({ run_id: runId }));
  return data?.input_requests.toReversed().map((request) => <RequestCard key={request.id} request={request} />);
}
