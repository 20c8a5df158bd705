import { Link } from "@tanstack/react-router";
import { MessagesSquare, RotateCw } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import type { Agent } from "@/agents/queries";
import { formatCount } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { Button, buttonStyle } from "@/ui/button";
import { EmptyState } from "@/ui/states";
import { Speaker, Typed } from "../conversation/speaker";
import { Transcript } from "../conversation/transcript";
import { Failure } from "../detail/failure";
import { RunFooter } from "../detail/footer";
import { RunProgress, Working } from "../detail/progress";
import { isInFlight, type Run } from "../detail/queries";
import { ConversationId, EDITING } from "./editing";
import { ChosenFiles } from "./files";
import type { Options } from "./options";
import { Scroller } from "./scroller";
import type { Sent } from "./sending";
import type { Thread } from "./thread";

type Props = {
  agent: Agent;
  options: Options;
  thread: Thread;
  /** The run that a link asked for. */
  opened: string | undefined;
  outgoing: Sent | undefined;
  editable: boolean;
  onAnswer: ((message: string) => void) | undefined;
};

export function Conversation({ agent, options, thread, opened, outgoing, editable, onAnswer }: Props) {
  const { interaction, messages, runs, followed, live } = thread;
  const last = messages.at(-1);
  const arrived = outgoing && messages.some(({ id, role }) => role === "user" && Number(id) > outgoing.after);
  const reveal = useRevealed(opened, thread);

  function afterRun(runId: string) {
    const run = runs.get(runId);
    if (!run) return null;
    const own = followed?.run.id === runId ? followed : undefined;
    const again = own && onAnswer && last?.run_id === runId && !run.attachments.length && (
      <Button icon={RotateCw} onClick={() => onAnswer(own.run.input_prompt)}>
        Send again
      </Button>
    );
    if (live?.run.id === runId) return <RunProgress page={live} />;
    // The history can show the run just sent a moment before the page follows it.
    return outgoing && isInFlight(run.status) ? null : <Ending run={run} again={again} />;
  }

  return (
    <Scroller first={messages[0]?.id} sent={outgoing} reveal={reveal}>
      <SystemRow agent={agent} options={options} />
      <Earlier thread={thread} />
      <ConversationId value={interaction?.id ?? ""}>
        <Transcript
          messages={messages}
          runs={runs}
          onAnswer={onAnswer}
          afterRun={afterRun}
          editing={editable ? EDITING : undefined}
        />
      </ConversationId>
      {outgoing && !arrived && (
        <Speaker as="user">
          {outgoing.prompt && <Typed by="user" text={outgoing.prompt} />}
          <ChosenFiles files={outgoing.files} />
          <Working text={outgoing.files.length ? "Uploading…" : "Starting…"} />
        </Speaker>
      )}
      {!last && !outgoing && editable && (
        <EmptyState
          icon={MessagesSquare}
          title={`Talk to ${agent.name} as a user would`}
          description="Each message is a run with its own trace, and the agent reads every turn before it. Edit, delete or add turns to change what it remembers."
        >
          {agent.description && (
            <p className="max-w-md rounded-lg border bg-sunken px-3 py-2 text-sm text-soft wrap-anywhere">
              <span className="line-clamp-4">{agent.description}</span>
            </p>
          )}
        </EmptyState>
      )}
    </Scroller>
  );
}

/** Reads back through the history as far as the opened run, and gives its id once it is there. */
function useRevealed(opened: string | undefined, { history, followed }: Thread): string | undefined {
  const [wanted] = useState(opened);
  const firstLoaded = history.data?.pages.at(-1)?.interaction.messages[0]?.id;
  const firstOfRun = followed && followed.run.id === wanted ? followed.messages[0]?.id : undefined;
  const further = Number(firstOfRun) < Number(firstLoaded) && history.hasNextPage;
  const { isFetching, isError, fetchNextPage } = history;
  useEffect(() => {
    if (further && !isFetching && !isError) void fetchNextPage();
  }, [further, isFetching, isError, fetchNextPage]);
  // The newest run, if it is in flight, has what needs attention at its end.
  const atEnd = followed && isInFlight(followed.run.status) && history.data?.pages[0]?.runs[0]?.id === wanted;
  return further || atEnd ? undefined : wanted;
}

function SystemRow({ agent, options: { action, instructions } }: Pick<Props, "agent" | "options">) {
  const beside = (
    <>
      {action !== "ask" && <Badge title="The action, whose prompt follows the instructions">{action}</Badge>}
      <span className="ml-auto flex">
        <Link
          to="/agents/$agentId"
          params={{ agentId: agent.id }}
          search={{ tab: "instructions" }}
          className={buttonStyle({ variant: "ghost", size: "sm" })}
        >
          {agent.editable.includes("instructions") ? "Edit instructions" : "See instructions"}
        </Link>
      </span>
    </>
  );
  return (
    <div className="border-b border-dashed pb-3">
      <Speaker as="system" beside={beside}>
        {instructions ? <Typed by="system" text={instructions} /> : <p className="text-muted">No instructions.</p>}
        {agent.declared_as === "pydantic_ai" && (
          <p className="text-sm text-muted">Its code may add to these as it runs. A run’s trace has the whole.</p>
        )}
      </Speaker>
    </div>
  );
}

function Earlier({ thread: { history, interaction, messages } }: { thread: Thread }) {
  if (!history.hasNextPage || !interaction) return null;
  const left = Math.max(interaction.message_count - messages.length, 1);
  return (
    <div className="flex justify-center pt-4">
      <Button disabled={history.isFetchingNextPage} onClick={() => history.fetchNextPage()}>
        Show earlier messages ({formatCount(left)})
      </Button>
    </div>
  );
}

function Ending({ run, again }: { run: Run; again: ReactNode }) {
  return (
    <div className="space-y-1.5 pt-1.5 pl-7.5">
      {run.status === "failed" && <Failure run={run}>{again}</Failure>}
      <div className="flex flex-wrap items-center gap-x-3">
        <RunFooter run={run} />
        {isInFlight(run.status) && (
          <Link to="." search={{ conversation: run.context_id, run: run.id }} className="link text-sm">
            Follow it here
          </Link>
        )}
      </div>
    </div>
  );
}
