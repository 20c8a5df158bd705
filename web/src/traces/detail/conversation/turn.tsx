import clsx from "clsx";
import { Bot, Brain, Wrench } from "lucide-react";
import { memo, type ReactNode } from "react";
import { formatDuration, formatQuantity } from "@/lib/format";
import { readable } from "@/lib/json";
import { Badge } from "@/ui/badge";
import { Value } from "@/ui/code";
import { CopyButton } from "@/ui/copy-button";
import { Fold, type FoldSize } from "@/ui/fold";
import { Markdown, PlainText } from "@/ui/markdown";
import { Media } from "@/ui/media";
import { Tooltip } from "@/ui/tooltip";
import { CallLine, ROLES, TurnHead } from "@/ui/turn";
import { CostWorking, spanCost } from "../../cost";
import type { Span } from "../../queries";
import { withoutDate } from "../../shorten";
import { totalTokens } from "../../tokens";
import type { Call, Part, Said, Turn } from "./turns";

const FULL: FoldSize = { characters: 3000, lines: 40 };
const BRIEF: FoldSize = { characters: 320, lines: 4 };

type Props = { turn: Turn; span?: Span; subagent?: string; onSelect?: (spanId: string) => void };

export const TurnView = memo(function TurnView({ turn, span, subagent, onSelect }: Props) {
  const link = span && onSelect && <SpanLink span={span} onSelect={onSelect} />;
  return turn.kind === "call" ? (
    <ToolCall call={turn} link={link} />
  ) : (
    <Speech said={turn} subagent={subagent} link={link} />
  );
});

function Speech({ said: { role, text, parts }, subagent, link }: { said: Said; subagent?: string; link: ReactNode }) {
  const reasoning = parts.filter((part) => part.type === "reasoning");
  return (
    <article aria-label={ROLES[role].label} className="group/turn">
      <TurnHead as={role}>
        {subagent && <Badge icon={Bot}>{subagent}</Badge>}
        <span className="flex flex-1 opacity-0 focus-within:opacity-100 group-hover/turn:opacity-100 pointer-coarse:opacity-100">
          {text && <CopyButton text={text} label="Copy the message" />}
        </span>
        {link}
      </TurnHead>
      <div className={clsx("space-y-2 pl-7.5 empty:hidden", role === "system" && "text-soft")}>
        <Parts parts={reasoning} />
        {text && (
          <Text text={text} size={role === "system" ? BRIEF : FULL} typed={role === "user" || role === "system"} />
        )}
        <Parts parts={parts.filter((part) => part.type !== "reasoning")} />
      </div>
    </article>
  );
}

/** What a person `typed` is not Markdown, which would alter `__init__.py`. */
function Text({ text, size, typed }: { text: string; size: FoldSize; typed?: boolean }) {
  if (readable(text, 0).isJson) return <Value value={text} />;
  return (
    <div>
      <Fold text={text} size={size}>
        {(shown) => (typed ? <PlainText text={shown} /> : <Markdown text={shown} />)}
      </Fold>
    </div>
  );
}

function Parts({ parts }: { parts: Part[] }) {
  return parts.map((part, index) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: parts have no id and never move
    <PartView key={index} part={part} />
  ));
}

function PartView({ part }: { part: Part }) {
  if (part.type === "image" || part.type === "file") return <Media kind={part.type} url={part.url} name={part.name} />;
  if (part.type !== "reasoning") return <Value value={part.content ?? part} />;
  return (
    <div className="border-l-2 pl-3 text-muted">
      <p className="flex items-center gap-1.5 text-sm font-medium">
        <Brain className="size-3" />
        Reasoning{!part.content && " (not disclosed)"}
      </p>
      {part.content && <Text text={part.content} size={BRIEF} />}
    </div>
  );
}

function ToolCall({ call, link }: { call: Call; link: ReactNode }) {
  const failed = call.error !== null;
  const repeatsError = typeof call.result === "string" && call.result === call.error;
  const hasResult = (call.result !== null && !repeatsError) || call.attachments.length > 0;
  return (
    <article
      aria-label={`Tool call ${call.name}`}
      className={clsx("-mt-1.5 ml-7.5 divide-y overflow-hidden rounded-lg border", failed && "border-danger/40")}
    >
      <div className="flex h-8 items-center gap-2 bg-sunken pr-1 pl-2.5">
        <Wrench className={failed ? "text-danger" : "text-muted"} />
        <span className="truncate font-mono text-sm font-semibold">{call.name}</span>
        {failed && <Badge tone="danger">failed</Badge>}
        <span className="flex-1" />
        {link}
      </div>
      {call.arguments !== null && (
        <CallLine name="Input">
          <Value value={call.arguments} />
        </CallLine>
      )}
      {hasResult && (
        <CallLine name="Result">
          {call.result !== null && !repeatsError && <Value value={call.result} />}
          <Parts parts={call.attachments} />
        </CallLine>
      )}
      {call.error && (
        <CallLine name="Error">
          <Value value={call.error} />
        </CallLine>
      )}
    </article>
  );
}

function SpanLink({ span, onSelect }: { span: Span; onSelect: (spanId: string) => void }) {
  const tokens = span.tokens && totalTokens(span.tokens);
  const facts = [
    formatDuration(span.duration),
    tokens && `${formatQuantity(tokens)} tokens`,
    span.cost !== null && spanCost(span),
  ];
  return (
    <Tooltip content={span.cost_source ? <CostWorking spans={[span]} /> : "Show its span"}>
      <button
        type="button"
        onClick={() => onSelect(span.span_id)}
        className="flex h-6 min-w-14 items-center justify-end whitespace-pre rounded px-1.5 text-sm text-muted tabular-nums hover:bg-hover hover:text-ink"
      >
        {span.model && (
          <span className="overflow-hidden text-ellipsis max-sm:hidden">{withoutDate(span.model)} · </span>
        )}
        <span className="max-sm:truncate">{facts.filter(Boolean).join(" · ")}</span>
      </button>
    </Tooltip>
  );
}
