import { useQuery, useQueryClient } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import { SearchX, SquarePen } from "lucide-react";
import { useCallback, useEffect, useRef, useState } from "react";
import type { Agent } from "@/agents/queries";
import { isMissing } from "@/api/client";
import { useCan, useConsole } from "@/api/console";
import { type Search, useUrlState } from "@/lib/search";
import { WorkbenchRecording } from "@/sessions/recorder/indicator";
import { ReplayButton } from "@/sessions/replay-link";
import { NotSetUp } from "@/settings/providers/model-picker";
import { buttonStyle } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { EmptyState, ErrorState, Loading } from "@/ui/states";
import { toast } from "@/ui/toast";
import { BrowserPane, isBrowsing } from "../browser/pane";
import { BrowserProblem } from "../browser/problem";
import { type Run, runQuery } from "../detail/queries";
import { Composer } from "./composer";
import { Conversation } from "./conversation";
import { ConversationsButton } from "./conversations";
import { AddMessage } from "./editing";
import { Frame } from "./frame";
import { OptionControls, useOptions } from "./options";
import { historyQuery, startConversation } from "./queries";
import { Rail } from "./rail";
import { type Outgoing, useSend } from "./sending";
import { useThread } from "./thread";

export function Bench({ agent }: { agent: Agent }) {
  const client = useQueryClient();
  const [search, update] = useUrlState();
  const { execution_enabled } = useConsole();
  const allowed = useCan("run_agents");
  const pinned = useQuery({ ...runQuery(search.run ?? ""), enabled: search.run !== undefined });
  const conversationId = pinned.data?.run.context_id ?? search.conversation;
  const thread = useThread(conversationId, pinned.data?.run);
  const options = useOptions(agent, thread.interaction?.action_name);
  const [started, setStarted] = useState<string>();

  async function conversation(): Promise<string> {
    if (conversationId) return conversationId;
    const id = await startConversation(agent.id, options.action);
    await client.prefetchInfiniteQuery({ ...historyQuery(id), gcTime: 10_000 });
    update({ conversation: id }, { replace: true });
    return id;
  }

  const sending = useSend({ agentId: agent.id, ...options, conversation });
  const follow = useStable((run: Run) => {
    // An upload takes time, in which another conversation may have been opened.
    if (run.context_id !== conversationId) return;
    setStarted(run.id);
    update({ conversation: run.context_id, run: run.id }, { replace: true });
  });
  const send = (message: Outgoing) =>
    sending
      .mutateAsync({ ...message, to: conversationId, after: Number(thread.messages.at(-1)?.id ?? 0) })
      .then(follow);
  const onAnswer = useStable((prompt: string) =>
    send({ prompt, files: [] }).catch((error) => toast(error.message, "danger")),
  );

  // Between the server's yes and the run's place in the URL, the message is still on its way.
  const unseen = sending.isSuccess && sending.data.context_id === conversationId && !thread.runs.has(sending.data.id);
  const here = (sending.variables?.to ?? conversationId) === conversationId;
  const outgoing = (sending.isPending && here) || unseen ? sending.variables : undefined;
  const error = pinned.error ?? thread.history.error;
  const stranger = thread.interaction && thread.interaction.agent?.id !== agent.id;
  const missing = stranger || isMissing(error);
  const loaded = conversationId ? thread.interaction !== undefined : !search.run;
  const busy = !loaded || outgoing !== undefined || thread.live !== undefined;
  const mayRun = allowed && execution_enabled;
  // An agent that is declared in code may bring a client and a key of its own.
  const provider = options.override?.provider ?? (agent.declared_as ? undefined : agent.provider);
  const opened = search.run === started ? undefined : search.run;
  const followed = missing ? undefined : thread.followed?.run;
  const browsing = isBrowsing(followed);
  const recording = conversationId && loaded && !missing && <WorkbenchRecording conversationId={conversationId} />;

  const actions = (
    <>
      <ConversationsButton agentId={agent.id} current={conversationId} />
      {allowed && !missing && <AddMessage conversation={conversation} lastRole={thread.messages.at(-1)?.role} />}
      {conversationId && !missing && <ReplayButton kind="context" id={conversationId} />}
      <NewConversation />
    </>
  );

  function body() {
    if (missing) return <Missing />;
    if (!loaded)
      return error ? (
        <ErrorState error={error} onRetry={() => client.refetchQueries({ type: "active" })} />
      ) : (
        <Loading />
      );
    return (
      <Conversation
        key={conversationId}
        agent={agent}
        options={options}
        thread={thread}
        opened={opened}
        outgoing={outgoing}
        editable={allowed}
        onAnswer={mayRun && !busy ? onAnswer : undefined}
      />
    );
  }

  return (
    <Frame agent={agent} status={recording} actions={actions}>
      <div className={clsx("flex min-h-0 flex-1", browsing && "max-lg:flex-col max-lg:overflow-y-auto")}>
        <div className={clsx("flex min-w-0 flex-1 flex-col", browsing && "max-lg:min-h-80")}>
          {body()}
          <div hidden={missing} className="mt-auto shrink-0 px-4 pb-4 max-sm:px-2 max-sm:pb-2">
            <div className="mx-auto max-w-3xl space-y-1.5">
              {mayRun && provider && <NotSetUp name={provider} />}
              {mayRun && <BrowserProblem tools={agent.tools} />}
              {mayRun ? (
                <Composer
                  agentName={agent.name}
                  inFlight={thread.live?.run}
                  busy={busy}
                  place={conversationId}
                  onSend={send}
                >
                  <OptionControls agent={agent} options={options} />
                </Composer>
              ) : (
                <CannotRun allowed={allowed} />
              )}
            </div>
          </div>
        </div>
        {browsing ? (
          <div className="flex min-w-0 shrink-0 flex-col max-lg:order-first lg:w-[62%] lg:border-l">
            <BrowserPane run={followed} />
            <Rail low agentId={agent.id} conversationId={conversationId} run={followed} />
          </div>
        ) : (
          <Rail agentId={agent.id} conversationId={conversationId} run={followed} />
        )}
      </div>
    </Frame>
  );
}

/** Every turn holds this function, and a new one would have them all drawn again. */
function useStable<Given>(handler: (given: Given) => unknown): (given: Given) => void {
  const latest = useRef(handler);
  useEffect(() => {
    latest.current = handler;
  });
  return useCallback((given) => void latest.current(given), []);
}

/** The conversation itself is made with its first message, so that no empty ones pile up. */
function NewConversation() {
  return (
    <Link
      to="."
      search={({ action, provider, model, sandbox }: Search) => ({ action, provider, model, sandbox })}
      className={buttonStyle()}
    >
      <SquarePen />
      <span className="max-sm:sr-only">New conversation</span>
    </Link>
  );
}

function Missing() {
  return (
    <EmptyState
      icon={SearchX}
      title="This agent has no such conversation"
      description="It may have been deleted. Start a new one, or open another."
    />
  );
}

function CannotRun({ allowed }: { allowed: boolean }) {
  return allowed ? (
    <Callout tone="warning" title="Running agents is turned off on this console">
      <p>
        Set <code>PILOTHOUSE_EXECUTION_ENABLED=true</code> and restart it. Conversations can still be read and edited.
      </p>
    </Callout>
  ) : (
    <Callout tone="warning" title="You may read conversations, but not run agents">
      <p>
        Ask whoever runs this console for the <code>run_agents</code> permission.
      </p>
    </Callout>
  );
}
