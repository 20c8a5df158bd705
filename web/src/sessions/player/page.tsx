import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useParams } from "@tanstack/react-router";
import { Bot, Clapperboard, FlaskConical, MessagesSquare, SquareActivity } from "lucide-react";
import { useMemo } from "react";
import { isMissing } from "@/api/client";
import { STATUSES } from "@/evaluations/suite/marks";
import { useHotkeys } from "@/lib/hotkeys";
import { Badge } from "@/ui/badge";
import { buttonStyle } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Crumb } from "@/ui/crumb";
import { Page } from "@/ui/page";
import { EmptyState, ErrorState, Loading, NoSuch } from "@/ui/states";
import { lastPlace } from "../list/place";
import { DeleteRecording } from "./delete";
import { Player } from "./player";
import { type Timeline, timelineQuery } from "./queries";
import { reelOf } from "./reel";

type Session = Timeline["session"];

const KINDS = { context: "Conversation", run: "Run", scenario_result: "Evaluation replay", recording: "Recording" };

export default function ReplayPage() {
  const { kind, id = "" } = useParams({ strict: false });
  const query = useQuery(timelineQuery(kind, id));
  const missing = isMissing(query.error);
  const timeline = missing ? undefined : query.data;
  const reel = useMemo(() => timeline && reelOf(timeline), [timeline]);
  const navigate = useNavigate();
  const list = { to: "/sessions", search: lastPlace.search } as const;
  useHotkeys({ Escape: () => navigate(list) });

  function body() {
    if (missing) {
      return (
        <NoSuch thing="session" {...list}>
          Back to sessions
        </NoSuch>
      );
    }
    if (!timeline) return query.error ? <ErrorState error={query.error} onRetry={query.refetch} /> : <Loading />;
    if (reel) return <Player key={`${kind}/${id}`} timeline={timeline} reel={reel} />;
    return (
      <EmptyState
        icon={Clapperboard}
        title="Nothing to replay yet"
        description="Messages, model calls, tool calls and the browser appear here as they happen."
      />
    );
  }

  return (
    <Page
      title={timeline?.session.title ?? "Replay"}
      before={<Crumb {...list}>Sessions</Crumb>}
      beside={timeline && <Standing session={timeline.session} />}
      actions={
        timeline && (
          <>
            <Origins session={timeline.session} />
            <DeleteRecording
              recordings={timeline.recordings}
              onDeleted={(gone) => (!kind && gone === id ? navigate({ ...list, replace: true }) : query.refetch())}
            />
          </>
        )
      }
    >
      {timeline?.session.truncated && (
        <div className="shrink-0 px-4 pt-3">
          <Callout tone="warning" title="This session is too long to replay whole">
            <p>Each lane shows its earliest 2,000 entries. The later ones are in its traces.</p>
          </Callout>
        </div>
      )}
      {body()}
    </Page>
  );
}

function Standing({ session: { kind, scenario, is_under_way } }: { session: Session }) {
  const verdict = scenario && STATUSES[scenario.status as keyof typeof STATUSES];
  return (
    <>
      <span className="flex max-sm:hidden">
        <Badge>{KINDS[kind]}</Badge>
      </span>
      {verdict && <Badge tone={verdict.tone}>{verdict.label}</Badge>}
      {is_under_way && (
        <Badge tone="accent" title="The replay grows as the session goes on">
          Still under way
        </Badge>
      )}
    </>
  );
}

/** Links to the pages of what is being replayed. */
function Origins({ session: { kind, id, agent, scenario, context_ids } }: { session: Session }) {
  const interactionId = kind === "context" ? id : context_ids[0];
  return (
    <>
      {agent && (
        <Link to="/agents/$agentId" params={{ agentId: agent.id }} className={buttonStyle({ variant: "ghost" })}>
          <Bot />
          <span className="max-w-40 truncate">{agent.name}</span>
        </Link>
      )}
      {kind === "run" && (
        <Link to="/runs/$runId" params={{ runId: id }} className={buttonStyle()}>
          <SquareActivity />
          Open the run
        </Link>
      )}
      {scenario && (
        <Link
          to="/evaluations/$evaluationId"
          params={{ evaluationId: scenario.evaluation_id }}
          search={{ run: scenario.run_id, scenario: scenario.scenario_key }}
          className={buttonStyle()}
        >
          <FlaskConical />
          Open the result
        </Link>
      )}
      {!scenario && interactionId && (
        <Link to="/interactions/$interactionId" params={{ interactionId }} className={buttonStyle()}>
          <MessagesSquare />
          Open the conversation
        </Link>
      )}
    </>
  );
}
