import { useQuery, useQueryClient } from "@tanstack/react-query";
import { Link, Navigate, useNavigate, useParams } from "@tanstack/react-router";
import { MessagesSquare, Play } from "lucide-react";
import { useEffect } from "react";
import { isMissing } from "@/api/client";
import { useConsole } from "@/api/console";
import { AskAboutTrace } from "@/assistant/ask-why";
import { SaveAsScenario } from "@/evaluations/capture/button";
import { plural } from "@/lib/format";
import { useHotkeys } from "@/lib/hotkeys";
import { useUrlState } from "@/lib/search";
import { isInFlight, type Run, runOfTraceQuery } from "@/runs/detail/queries";
import { RunBadge } from "@/runs/detail/status";
import { buttonStyle } from "@/ui/button";
import { ShortId } from "@/ui/copy-button";
import { Crumb } from "@/ui/crumb";
import { Page } from "@/ui/page";
import { Loaded, NoSuch } from "@/ui/states";
import { DeleteTraces, useIsDeleting } from "../delete";
import { ExportMenu } from "../export";
import { lastPlace } from "../list/place";
import { type Trace, type TraceRow, traceQuery, traceRowQuery } from "../queries";
import { StatusBadge } from "../status";
import { Facts } from "./facts";
import { Thumbs } from "./feedback";
import { Panes } from "./panes";

const revision = (row: TraceRow | null | undefined) =>
  row && JSON.stringify([row.span_count, row.tool_call_count, row.input_preview, row.output_preview]);

/** The whole trace is read again only when its small row shows that spans or messages have joined it. */
function useLiveTrace(traceId: string) {
  const client = useQueryClient();
  // The event about a deletion can outrun its reply, and would have this page ask for what it has just deleted.
  const trace = useQuery({ ...traceQuery(traceId), enabled: !useIsDeleting() });
  const row = useQuery({ ...traceRowQuery(traceId), enabled: trace.isFetched });
  const behind =
    row.dataUpdatedAt > Math.max(trace.dataUpdatedAt, trace.errorUpdatedAt) &&
    (revision(row.data) ?? null) !== (trace.error ? null : revision(trace.data));
  useEffect(() => {
    if (behind) void client.invalidateQueries({ queryKey: traceQuery(traceId).queryKey }, { cancelRefetch: false });
  }, [behind, client, traceId]);
  return trace;
}

/** The run that this console made the trace with: null if it has none, and undefined while that is not known. */
function useRunOf(trace: Trace | undefined): Run | null | undefined {
  const ours = !useConsole().traces_only && trace !== undefined && trace.source !== "app";
  const { data } = useQuery({ ...runOfTraceQuery(trace?.trace_id ?? ""), enabled: ours });
  return ours ? data : null;
}

export default function TracePage() {
  const { traceId } = useParams({ from: "/traces/$traceId" });
  const [search, update] = useUrlState();
  const navigate = useNavigate();
  const query = useLiveTrace(traceId);
  const missing = isMissing(query.error);
  const trace = missing ? undefined : query.data;
  const run = useRunOf(trace);
  const list = { to: "/traces", search: lastPlace.search } as const;
  useHotkeys({ Escape: () => (search.span ? update({ span: undefined }, { replace: true }) : navigate(list)) });

  // The start of an id opens its trace too, but events name the whole of it.
  if (trace && trace.trace_id !== traceId) {
    return <Navigate to="/traces/$traceId" params={{ traceId: trace.trace_id }} search={search} replace />;
  }

  return (
    <Page
      title={trace ? (trace.agent ?? trace.name) : "Trace"}
      before={<Crumb {...list}>Traces</Crumb>}
      beside={trace && <Identity trace={trace} run={run} />}
      actions={
        trace && (
          <>
            <Thumbs trace={trace} />
            <AskAboutTrace trace={trace} />
            {trace.messages.length > 0 && <SaveAsScenario source={{ trace_id: trace.trace_id }} />}
            {run !== undefined && <Related trace={trace} run={run} />}
            <ExportMenu target={{ ids: [trace.trace_id] }} />
            <DeleteTraces
              target={{ ids: [trace.trace_id] }}
              title={`Delete this trace of ${plural(trace.span_count, "span")}?`}
              onDeleted={() => navigate({ ...list, replace: true })}
            />
          </>
        )
      }
    >
      {missing ? (
        <NoSuch
          thing="trace"
          why="It may have been deleted, or not have arrived yet. If it comes, it shows here."
          {...list}
        >
          Back to traces
        </NoSuch>
      ) : (
        <Loaded query={query}>
          {(loaded) => (
            <>
              <Facts trace={loaded} />
              {run?.status === "awaiting_input" && <Waiting run={run} />}
              <Panes key={loaded.trace_id} trace={loaded} />
            </>
          )}
        </Loaded>
      )}
    </Page>
  );
}

function Related({ trace, run }: { trace: Trace; run: Run | null }) {
  if (useConsole().traces_only) return null;
  const interactionId = run ? run.context_id : `trace-${trace.trace_id}`;
  return (
    <>
      {run && (
        <Link to="/runs/$runId" params={{ runId: run.id }} className={buttonStyle()}>
          <Play />
          Run details
        </Link>
      )}
      {(run || (trace.source === "app" && trace.messages.length > 0)) && (
        <Link to="/interactions/$interactionId" params={{ interactionId }} className={buttonStyle()}>
          <MessagesSquare />
          Interaction
        </Link>
      )}
    </>
  );
}

function Waiting({ run }: { run: Run }) {
  return (
    <p className="shrink-0 border-b bg-warning-wash px-4 py-1.5 text-sm text-soft">
      This run is waiting for a person. Its trace goes on once they have answered.{" "}
      <Link to="/runs/$runId" params={{ runId: run.id }} className="link">
        Answer it
      </Link>
    </p>
  );
}

function Identity({ trace, run }: { trace: Trace; run: Run | null | undefined }) {
  const search = trace.error_class ? { error_class: trace.error_class } : { status: trace.status };
  return (
    <>
      {run && isInFlight(run.status) ? (
        <RunBadge run={run} />
      ) : (
        <Link to="/traces" search={search} className="flex shrink-0 rounded">
          <StatusBadge trace={trace} />
        </Link>
      )}
      <ShortId thing="trace" id={trace.trace_id} />
    </>
  );
}
