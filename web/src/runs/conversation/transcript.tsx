import { Pencil } from "lucide-react";
import { type ComponentType, Fragment, memo, type ReactNode, useMemo, useState } from "react";
import type { Schemas } from "@/api/client";
import { SaveAsScenario } from "@/evaluations/capture/button";
import { formatDayMinute } from "@/lib/time";
import { Badge } from "@/ui/badge";
import { IconButton } from "@/ui/button";
import { CopyButton } from "@/ui/copy-button";
import { Time } from "@/ui/time";
import { Reply } from "../blocks/reply";
import { isInFlight, isPaused } from "../detail/queries";
import { Attachments } from "./attachments";
import { Nearby } from "./nearby";
import { Speaker, Typed } from "./speaker";
import { ToolCall } from "./tool-call";
import { type Message, revisionOf, stretchesOf, type Turn, turnsOf } from "./turns";

// A conversation of ordinary length is drawn whole, so that the browser's own find works on it.
const MOST_DRAWN_WHOLE = 200;

type Run = Pick<Schemas["RunSummary"], "status">;

/** What makes a conversation's turns editable. */
export type Editing = {
  Editor: ComponentType<{ message: Message; onClose: () => void }>;
  Delete: ComponentType<{ message: Message }>;
};

type Props = {
  messages: Message[];
  /** By id. They tell a call that is running or waiting from one that never got its result. */
  runs?: ReadonlyMap<string, Run>;
  /** Makes forms and choices live. */
  onAnswer?: (message: string) => void;
  /** What follows the last turn of each run. */
  afterRun?: (runId: string) => ReactNode;
  editing?: Editing;
};

/** Messages as one conversation, each tool call with its result. Its parent scrolls. */
export function Transcript({ messages, runs, onAnswer, afterRun, editing }: Props) {
  const turns = useMemo(() => turnsOf(messages), [messages]);

  function draw(turn: Turn) {
    const { id, run_id } = turn.message;
    const run = runs?.get(run_id ?? "");
    const runStatus = run && isPaused(run) ? "awaiting_input" : run?.status;
    return (
      <Fragment key={id}>
        <TurnView
          turn={turn}
          runStatus={runStatus}
          onAnswer={onAnswer}
          editing={isInFlight(runStatus) ? undefined : editing}
        />
        {turn.endsRun && run_id && afterRun?.(run_id)}
      </Fragment>
    );
  }

  return (
    <div>
      {[...stretchesOf(turns)].map(([key, stretch]) => (
        <Nearby key={key} sparing={turns.length > MOST_DRAWN_WHOLE}>
          {() => stretch.map(draw)}
        </Nearby>
      ))}
    </div>
  );
}

type TurnProps = Pick<Props, "onAnswer" | "editing"> & { turn: Turn; runStatus?: Run["status"] };

const drawnAlike = (a: TurnProps, b: TurnProps) =>
  a.runStatus === b.runStatus &&
  a.onAnswer === b.onAnswer &&
  a.editing === b.editing &&
  revisionOf(a.turn) === revisionOf(b.turn);

const TurnView = memo(function TurnView({ turn, runStatus, onAnswer, editing }: TurnProps) {
  const [edited, setEdited] = useState(false);
  const { message, calls, continues } = turn;
  const { role, content, attachments } = message;
  const editable = editing && (role === "user" || role === "assistant");
  const beside = (
    <>
      {editable && !message.run_id && <Badge title="Added by hand, with no run">seeded</Badge>}
      <span className="ml-auto flex items-center opacity-0 focus-within:opacity-100 group-hover/turn:opacity-100 pointer-coarse:opacity-100">
        <span className="mr-1.5 text-xs text-muted">
          <Time at={message.created_at} format={formatDayMinute} />
        </span>
        {content && <CopyButton text={content} label="Copy the message" />}
        {content && (role === "user" || role === "assistant") && !isInFlight(runStatus) && (
          <SaveAsScenario small source={{ message_id: String(message.id) }} />
        )}
        {editable && content && (
          <IconButton size="sm" icon={Pencil} label="Edit the message" onClick={() => setEdited(true)} />
        )}
        {editable && <editing.Delete message={message} />}
      </span>
    </>
  );

  function words() {
    if (editing && edited) return <editing.Editor message={message} onClose={() => setEdited(false)} />;
    if (!content || role === "tool") return null;
    return role === "assistant" ? <Reply text={content} onAnswer={onAnswer} /> : <Typed text={content} by={role} />;
  }

  return (
    <div data-run={message.run_id ?? undefined}>
      <Speaker as={role} headless={continues} beside={beside}>
        {words()}
        {attachments.length > 0 && <Attachments attachments={attachments} />}
        {calls.map((call) => (
          <ToolCall key={call.key} call={call} runStatus={runStatus} onAnswer={onAnswer} />
        ))}
        {!content && !attachments.length && !calls.length && <p className="text-muted">This turn is empty.</p>}
      </Speaker>
    </div>
  );
}, drawnAlike);
