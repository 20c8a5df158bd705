import { Link } from "@tanstack/react-router";
import { ListPlus, Wrench } from "lucide-react";
import { type ReactNode, useDeferredValue } from "react";
import { formatCount, formatDuration, formatEstimate, NONE } from "@/lib/format";
import { describeTokens } from "@/traces/tokens";
import { Badge, Dot } from "@/ui/badge";
import { IconButton } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Value } from "@/ui/code";
import { CopyButton } from "@/ui/copy-button";
import { Fold } from "@/ui/fold";
import { Markdown, PlainText } from "@/ui/markdown";
import { PaneHeader } from "@/ui/page";
import { ServerMessage } from "@/ui/server-message";
import type { Outcome } from "./comparison";
import type { Answer, Call } from "./draft";

const LONG_REPLY = { characters: 20_000, lines: 1000 };
const LONG_THOUGHT = { characters: 240, lines: 4 };
const ENDINGS: Record<string, string> = {
  length: "The reply was cut off at the token limit. Raise max tokens under Settings.",
  content_filter: "The provider’s content filter stopped this reply.",
};

type Props = {
  title: string;
  head: ReactNode;
  action?: ReactNode;
  outcome: Outcome | undefined;
  onContinue: (answer: Answer) => void;
};

/** Its four rows line up with those of the columns beside it. */
export function AnswerColumn({ title, head, action, outcome, onContinue }: Props) {
  const answer = outcome?.answer;
  return (
    <section aria-label={title} className="row-span-4 grid min-w-0 grid-cols-1 grid-rows-subgrid">
      <PaneHeader title={title}>
        {outcome && !answer && !outcome.stopped && <Dot tone="accent" pulse />}
        <span className="ml-auto flex items-center gap-0.5">
          {answer?.trace_id && (
            <Link
              to="/traces/$traceId"
              params={{ traceId: answer.trace_id }}
              search={{ span: answer.span_id ?? undefined }}
              target="_blank"
              className="link mr-1.5"
            >
              Trace
            </Link>
          )}
          {answer?.text && <CopyButton text={answer.text} label="Copy the reply" />}
          {answer && !answer.error && (
            <IconButton size="sm" icon={ListPlus} label="Add to the conversation" onClick={() => onContinue(answer)} />
          )}
          {action}
        </span>
      </PaneHeader>
      <div className="px-4 pt-3">{head}</div>
      <Figures answer={answer} />
      <div aria-busy={outcome && !answer && !outcome.stopped} className="space-y-3 px-4 py-3">
        {outcome ? <Reply outcome={outcome} /> : <p className="text-muted">Its reply shows here once you run.</p>}
      </div>
    </section>
  );
}

function Figures({ answer }: { answer: Answer | undefined }) {
  const { tokens, cost, cost_estimated, duration_ms, first_token_ms } = answer ?? {};
  const figures = [
    {
      name: "Tokens in → out",
      value: tokens ? `${formatCount(tokens.input)} → ${formatCount(tokens.output)}` : NONE,
      detail: tokens ? describeTokens(tokens) : undefined,
    },
    {
      name: "Cost",
      value: tokens && cost == null ? "unpriced" : formatEstimate(cost, Boolean(cost_estimated)),
      detail: cost_estimated ? "Worked out from the model’s rates. Its trace shows how." : undefined,
    },
    { name: "First token", value: formatDuration(first_token_ms) },
    { name: "Time", value: formatDuration(duration_ms || null) },
  ];
  return (
    <dl className="space-y-0.5 border-b px-4 py-3">
      {figures.map(({ name, value, detail }) => (
        <div key={name} title={detail} className="flex items-baseline justify-between gap-3">
          <dt className="text-sm text-muted">{name}</dt>
          <dd className="text-right font-medium tabular-nums">{value}</dd>
        </div>
      ))}
    </dl>
  );
}

function Reply({ outcome: { answer, retrying, stopped, ...outcome } }: { outcome: Outcome }) {
  const text = useDeferredValue(outcome.text);
  const ending = ENDINGS[answer?.finish_reason ?? ""];
  const isBlank = answer && !outcome.text && !answer.error && !answer.tool_calls?.length;
  return (
    <>
      {answer?.reasoning && (
        <div className="border-l-2 pl-3 text-sm text-muted">
          <Fold text={answer.reasoning} size={LONG_THOUGHT}>
            {(shown) => <PlainText text={shown} />}
          </Fold>
        </div>
      )}
      {outcome.text && (
        <Fold text={text} size={LONG_REPLY}>
          {(shown) => <Markdown text={shown} />}
        </Fold>
      )}
      {answer?.tool_calls?.map((call, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: some hosts give every call one id
        <RequestedCall key={index} call={call} />
      ))}
      {!answer && !stopped && !outcome.text && !retrying && <p className="text-muted">Waiting for {outcome.model}…</p>}
      {retrying && !stopped && <Problem tone="warning" title="Retrying" text={retrying} />}
      {answer?.error && <Problem tone="danger" title="This call failed" text={answer.error} />}
      {ending && <Callout tone="warning" title={ending} />}
      {stopped && <p className="text-muted">Stopped before the end.</p>}
      {isBlank && !ending && <p className="text-muted">There is no reply to show.</p>}
    </>
  );
}

function Problem({ tone, title, text }: { tone: "warning" | "danger"; title: string; text: string }) {
  return (
    <div role="alert">
      <Callout tone={tone} title={title}>
        <p>
          <ServerMessage text={text} />
        </p>
      </Callout>
    </div>
  );
}

function RequestedCall({ call }: { call: Call }) {
  return (
    <article aria-label={`Requested call ${call.name}`} className="divide-y overflow-hidden rounded-lg border">
      <div className="flex h-8 items-center gap-2 bg-sunken px-2.5">
        <Wrench className="text-muted" />
        <span className="flex-1 truncate font-mono text-sm font-semibold">{call.name}</span>
        <Badge title="The model asked for this call. The playground runs no tool.">requested</Badge>
      </div>
      <div className="px-2.5 py-1.5">
        <Value value={call.arguments} />
      </div>
    </article>
  );
}
