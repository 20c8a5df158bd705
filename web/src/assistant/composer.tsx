import clsx from "clsx";
import { ArrowUp, Square } from "lucide-react";
import { type FormEvent, type RefObject, useEffect } from "react";
import type { Schemas } from "@/api/client";
import { formatCount } from "@/lib/format";
import { MOD_KEY, submitOnModEnter } from "@/lib/hotkeys";
import { ModelPicker } from "@/settings/providers/model-picker";
import { Kbd } from "@/ui/badge";
import { Button } from "@/ui/button";
import { Checkbox, FormError } from "@/ui/field";
import { ask, conversation, typed } from "./conversation";
import { type Recipient, useRecipient } from "./recipient";

type Props = { setup: Schemas["AssistantSetup"]; field: RefObject<HTMLTextAreaElement | null> };

export function Composer({ setup: { providers, limits }, field }: Props) {
  const text = typed.use();
  const { pending, problem } = conversation.use();
  const recipient = useRecipient(providers);
  const question = text.trim();
  const { message_characters: longest = Number.POSITIVE_INFINITY, history_turns = 0 } = limits;
  const excess = [...question].length - longest;
  const ready = !pending && question !== "" && excess <= 0 && recipient.provider && recipient.choice.model;

  useEffect(() => {
    // On a phone the keyboard would cover the conversation.
    if (!matchMedia("(pointer: fine)").matches) return;
    field.current?.focus();
    field.current?.setSelectionRange(typed.get().length, typed.get().length);
  }, [field]);

  function send(event: FormEvent) {
    event.preventDefault();
    if (!ready || !recipient.allowed) return;
    typed.set("");
    field.current?.focus();
    void ask(question, recipient.choice, history_turns);
  }

  function stop() {
    pending?.controller.abort();
    field.current?.focus();
  }

  return (
    <form
      aria-label="New question"
      onSubmit={send}
      className="mx-auto max-w-3xl overflow-hidden rounded-xl border border-line-strong bg-surface shadow-control has-[textarea:focus]:border-accent"
    >
      <div className="space-y-2 px-2 pt-2 wrap-anywhere empty:hidden">
        {problem && <FormError error={problem} />}
        {excess > 0 && (
          <FormError
            error={new Error(`A question has at most ${formatCount(longest)} characters. Cut ${formatCount(excess)}.`)}
          />
        )}
      </div>
      <textarea
        ref={field}
        aria-label="Question"
        dir="auto"
        value={text}
        placeholder="Ask about an evaluation, a trace or the metrics…"
        onChange={(event) => typed.set(event.target.value)}
        onKeyDown={submitOnModEnter}
        className="field-sizing-content block max-h-[30vh] min-h-14 w-full resize-none px-3 pt-2.5 outline-none"
      />
      <div className="flex items-start gap-2 p-2">
        <div className="min-w-0 max-w-md flex-1">
          <ModelPicker
            value={recipient.choice}
            onChange={recipient.choose}
            working={providers}
            disabled={Boolean(pending)}
          />
        </div>
        <span className="ml-auto flex items-center gap-2">
          {pending ? (
            <Button key="stop" icon={Square} onClick={stop}>
              Stop
            </Button>
          ) : (
            <>
              <span className="flex max-md:hidden">
                <Kbd>{MOD_KEY} Enter</Kbd>
              </span>
              <Button type="submit" variant="primary" icon={ArrowUp} disabled={!ready}>
                Ask
              </Button>
            </>
          )}
        </span>
      </div>
      <Consent {...recipient} />
    </form>
  );
}

/** The box is `required`, so a question sent without it has the browser point at it. */
function Consent({ provider, allowed, allow }: Recipient) {
  if (!provider) return null;

  function change(given: boolean) {
    allow(given);
    if (!given) conversation.get().pending?.controller.abort();
  }

  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: Checkbox renders the input
    <label
      className={clsx(
        "flex cursor-pointer gap-2 border-t px-3 py-2 text-sm wrap-anywhere",
        allowed ? "bg-sunken text-muted" : "bg-accent-wash text-soft",
      )}
    >
      <span className="pt-0.5">
        <Checkbox required checked={allowed} onChange={(event) => change(event.target.checked)} />
      </span>
      <span className={allowed ? "max-sm:line-clamp-1" : undefined}>
        Allow <strong className="font-medium text-ink">{provider.label}</strong> ({provider.host}) to process my
        questions, this conversation and excerpts of what I may read here: prompts, outputs, tool calls, evaluation
        reports and metrics. Its own retention policy applies.
      </span>
    </label>
  );
}
