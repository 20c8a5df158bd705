import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Plug, Sparkles, SquarePen } from "lucide-react";
import { useEffect, useRef } from "react";
import { api, type Schemas } from "@/api/client";
import { useCan, useConsole } from "@/api/console";
import { refreshOn } from "@/api/live";
import { useUrlState } from "@/lib/search";
import { Speaker, Typed } from "@/runs/conversation/speaker";
import { Working } from "@/runs/detail/progress";
import { Scroller } from "@/runs/workbench/scroller";
import { NotFound } from "@/shell/dead-ends";
import { Button, buttonStyle } from "@/ui/button";
import { Page } from "@/ui/page";
import { EmptyState, Loaded } from "@/ui/states";
import { Answer } from "./answer";
import { Composer } from "./composer";
import { conversation, prefill } from "./conversation";

export default function AskPage() {
  const [{ assistant_enabled }, mayAsk] = [useConsole(), useCan("run_agents")];
  if (!assistant_enabled) return <NotFound />;
  return mayAsk ? <Ask /> : <MayNotAsk />;
}

function MayNotAsk() {
  return (
    <Page title="Ask Pilothouse">
      <EmptyState
        icon={Sparkles}
        title="You may not ask questions here"
        description="Each one calls a model, which takes the permission run_agents. Ask whoever runs this console for it."
      />
    </Page>
  );
}

function Ask() {
  const [{ q: linked }, update] = useUrlState();
  const { exchanges, pending } = conversation.use();
  const setup = useQuery({
    queryKey: ["providers", "assistant"],
    queryFn: ({ signal }) => api.get("/api/dashboard_assistant", { signal }),
    staleTime: 0,
    meta: refreshOn("provider_keys"),
  });
  useEffect(() => {
    if (!linked) return;
    prefill(linked);
    update({ q: undefined }, { replace: true });
  }, [linked, update]);

  const restart = exchanges.length > 0 && (
    <Button icon={SquarePen} disabled={Boolean(pending)} onClick={() => conversation.set({ exchanges: [] })}>
      New conversation
    </Button>
  );
  return (
    <Page title="Ask Pilothouse" actions={restart}>
      <Loaded query={setup}>
        {(found) => (found.providers.length || exchanges.length ? <Chat setup={found} /> : <NoProvider />)}
      </Loaded>
    </Page>
  );
}

function Chat({ setup }: { setup: Schemas["AssistantSetup"] }) {
  const { exchanges, pending } = conversation.use();
  const field = useRef<HTMLTextAreaElement>(null);
  const newest = exchanges.length ? String(exchanges.length - 1) : undefined;

  function suggest(question: string) {
    prefill(question);
    field.current?.focus();
  }

  return (
    <>
      {newest || pending ? (
        <Scroller first={undefined} sent={pending} reveal={newest}>
          {exchanges.map(({ question, answer }, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: exchanges are only ever added at the end
            <div key={index} data-run={index}>
              <Question text={question} />
              <Answer answer={answer} />
            </div>
          ))}
          {pending && (
            <>
              <Question text={pending.question} />
              <Speaker as="assistant">
                <Working text="Reading what was recorded…" />
              </Speaker>
            </>
          )}
        </Scroller>
      ) : (
        <div className="flex min-h-0 flex-1 overflow-y-auto">
          <Opening suggestions={setup.suggestions} onPick={suggest} />
        </div>
      )}
      <p role="status" className="sr-only">
        {newest && `Answer ${exchanges.length} has arrived.`}
      </p>
      <div className="shrink-0 px-4 pb-4 max-sm:px-3 max-sm:pb-3">
        <Composer setup={setup} field={field} />
      </div>
    </>
  );
}

function Question({ text }: { text: string }) {
  return (
    <Speaker as="user">
      <Typed by="user" text={text} />
    </Speaker>
  );
}

function Opening({ suggestions, onPick }: { suggestions: string[]; onPick: (question: string) => void }) {
  return (
    <EmptyState
      icon={Sparkles}
      title="Ask why it failed, or describe an agent"
      description="Answers come from your recorded evaluations, traces and metrics, with links to the evidence. It can change nothing, and the conversation ends when you reload."
    >
      <ul aria-label="Suggested questions" className="grid w-full gap-2 sm:grid-cols-2">
        {suggestions.map((question) => (
          <li key={question} className="flex sm:odd:last:col-span-2">
            <button
              type="button"
              onClick={() => onPick(question)}
              className="flex-1 rounded-lg border px-3 py-2 text-left text-sm text-soft wrap-anywhere hover:border-line-strong hover:bg-sunken hover:text-ink"
            >
              {question}
            </button>
          </li>
        ))}
      </ul>
    </EmptyState>
  );
}

function NoProvider() {
  return (
    <EmptyState
      icon={Plug}
      title="Connect a model provider first"
      description="Ask Pilothouse has a model explain your evaluations, traces and metrics. Add a provider’s key, or the address of a model that you run yourself."
    >
      <Link to="/settings/providers" className={buttonStyle({ variant: "primary" })}>
        Set up a provider
      </Link>
    </EmptyState>
  );
}
