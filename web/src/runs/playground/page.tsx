import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Columns2, Play, RotateCcw, Square, X } from "lucide-react";
import { useCallback, useRef, useState } from "react";
import { api, type Schemas } from "@/api/client";
import { useCan } from "@/api/console";
import { MOD_KEY, useHotkeys } from "@/lib/hotkeys";
import { useUrlState } from "@/lib/search";
import { type ModelChoice, ModelPicker } from "@/settings/providers/model-picker";
import { isUsable, type Provider, providersQuery } from "@/settings/providers/queries";
import { Button, IconButton } from "@/ui/button";
import { ConfirmDialog } from "@/ui/dialog";
import { FormError } from "@/ui/field";
import { Page } from "@/ui/page";
import { Loaded } from "@/ui/states";
import { AnswerColumn } from "./answer";
import { type Outcome, useComparison } from "./comparison";
import { type Answer, draftOf, promptOf, turnsFrom, type Update } from "./draft";
import { PromptEditor } from "./prompt";

type Start = { prompt: Schemas["Prompt"]; notes: string[]; original?: Answer };

const BLANK: Start = { prompt: {}, notes: [] };
const NO_MODEL = "none";

export default function PlaygroundPage() {
  const [{ trace, span }] = useUrlState();
  const providers = useQuery(providersQuery());
  const call = useQuery<Start>({
    queryKey: ["playground", trace, span],
    queryFn: ({ signal }) =>
      trace && span ? api.get("/api/playground/call", { query: { trace, span }, signal }) : BLANK,
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
  });
  if (call.data && providers.data) {
    return <Playground key={`${trace} ${span}`} start={call.data} providers={providers.data.provider_keys} />;
  }
  return (
    <Page title="Playground">
      <Loaded query={call}>{() => <Loaded query={providers}>{() => null}</Loaded>}</Loaded>
    </Page>
  );
}

/** `provider:model` in the URL. A model's own name may hold colons. */
function choiceFrom(text: string | undefined): ModelChoice | undefined {
  const [, provider, model = ""] = /^([^:]+):(.*)$/.exec(text ?? "") ?? [];
  return provider ? { provider, model } : undefined;
}

/** The original's model if it can be called from here, beside one of another provider if there is one. */
function firstChoices(original: Answer | undefined, providers: Provider[]): [ModelChoice, ModelChoice] {
  const usable = providers.filter(isUsable).map((one) => one.provider);
  const callable = usable.length ? usable : providers.map((one) => one.provider);
  const first =
    original?.provider && callable.includes(original.provider)
      ? { provider: original.provider, model: original.model ?? "" }
      : { provider: callable[0] ?? "openai", model: "" };
  return [first, { provider: usable.find((name) => name !== first.provider) ?? first.provider, model: "" }];
}

function Playground({ start, providers }: { start: Start; providers: Provider[] }) {
  const { original } = start;
  const [search, setSearch] = useUrlState();
  const [opened, setOpened] = useState(() => draftOf(start.prompt));
  const [draft, setDraft] = useState(opened);
  const [resetting, setResetting] = useState(false);
  const update = useCallback<Update>((change) => setDraft((now) => ({ ...now, ...change(now) })), []);
  const { outcomes, error, running, run, stop } = useComparison();

  const [[usualA, usualB]] = useState(() => firstChoices(original, providers));
  const sides = [
    { name: "a", title: "Model A", choice: choiceFrom(search.a) ?? usualA },
    { name: "b", title: "Model B", choice: choiceFrom(search.b) ?? usualB },
  ].slice(0, search.b === NO_MODEL ? 1 : 2);
  const choose = (name: string, text: string | undefined) => setSearch({ [name]: text }, { replace: true });

  const answers = useRef<HTMLDivElement>(null);
  const allowed = useCan("run_agents");
  function runNow() {
    if (running || !allowed) return;
    void run(() => {
      const unchosen = sides.find((side) => !side.choice.model);
      if (unchosen) throw new Error(`Choose a model under ${unchosen.title}.`);
      const prompt = promptOf(draft);
      // On a narrow screen the replies are below the prompt.
      answers.current?.children[original ? 1 : 0]?.scrollIntoView({ block: "start" });
      return { ...prompt, models: sides.map((side) => side.choice) };
    });
  }
  useHotkeys({ "mod+Enter": runNow });

  function reset() {
    const fresh = draftOf(start.prompt);
    setOpened(fresh);
    setDraft(fresh);
    setResetting(false);
  }

  function onContinue(answer: Answer) {
    update(({ messages }) => ({ messages: [...messages, ...turnsFrom(answer)] }));
    setSearch({ tab: undefined }, { replace: true });
  }

  const actions = (
    <>
      {draft !== opened && (
        <Button variant="ghost" icon={RotateCcw} onClick={() => setResetting(true)}>
          Reset
        </Button>
      )}
      {sides.length === 1 && (
        <Button icon={Columns2} disabled={running} onClick={() => choose("b", undefined)}>
          Compare
        </Button>
      )}
      {running ? (
        <Button icon={Square} onClick={stop}>
          Stop
        </Button>
      ) : (
        <Button variant="primary" icon={Play} disabled={!allowed} title={`${MOD_KEY}+Enter`} onClick={runNow}>
          Run
        </Button>
      )}
    </>
  );

  const beside = original?.trace_id && (
    <Link
      to="/traces/$traceId"
      params={{ traceId: original.trace_id }}
      search={{ span: search.span }}
      className="truncate text-sm text-muted hover:text-ink"
    >
      from trace <code>{original.trace_id.slice(0, 8)}</code>
    </Link>
  );
  const problem = allowed ? error : new Error("Running a prompt needs the permission run_agents.");

  return (
    <Page title="Playground" beside={beside} actions={actions}>
      {problem && (
        <div className="border-b px-4 py-2">
          <FormError error={problem} />
        </div>
      )}
      <div className="relative min-h-0 flex-1 max-xl:overflow-y-auto xl:flex">
        <div className="flex flex-col max-xl:border-b xl:w-[max(23rem,32%)] xl:shrink-0 xl:border-r">
          <PromptEditor key={opened.messages[0]?.key} draft={draft} update={update} notes={start.notes} />
        </div>
        <div
          ref={answers}
          className="grid min-w-0 flex-1 max-md:divide-y md:auto-cols-fr md:grid-flow-col md:grid-rows-[auto_auto_auto_1fr] md:divide-x xl:overflow-y-auto"
        >
          {original && (
            <AnswerColumn
              title="Original"
              head={
                <p className="truncate leading-7">
                  <span className="text-muted">{original.provider} </span>
                  <span className="font-mono text-sm">{original.model ?? "Unknown model"}</span>
                </p>
              }
              outcome={{
                provider: original.provider ?? "",
                model: original.model ?? "",
                text: original.text ?? "",
                answer: original,
              }}
              onContinue={onContinue}
            />
          )}
          {sides.map(({ name, title, choice }, index) => (
            <AnswerColumn
              key={name}
              title={title}
              head={
                <ModelPicker
                  value={choice}
                  rival={index === 1 ? sides[0]?.choice : undefined}
                  disabled={running}
                  onChange={({ provider, model }) => choose(name, `${provider}:${model}`)}
                />
              }
              action={
                index === 1 && (
                  <IconButton
                    size="sm"
                    icon={X}
                    label="Use one model"
                    disabled={running}
                    onClick={() => choose("b", NO_MODEL)}
                  />
                )
              }
              // A reply never stands under another model's name.
              outcome={isOf(outcomes[index], choice) ? outcomes[index] : undefined}
              onContinue={onContinue}
            />
          ))}
        </div>
      </div>
      {resetting && (
        <ConfirmDialog
          title="Reset the prompt?"
          description="Your changes to its messages, tools and settings are lost."
          action="Reset"
          state={{ isPending: false, error: null }}
          onConfirm={reset}
          onClose={() => setResetting(false)}
        />
      )}
    </Page>
  );
}

const isOf = (outcome: Outcome | undefined, { provider, model }: ModelChoice) =>
  outcome?.model === model && outcome.provider === provider;
