import { Link } from "@tanstack/react-router";
import { ListTree } from "lucide-react";
import { memo } from "react";
import { formatCost, formatCount, formatDuration } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { buttonStyle } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Value } from "@/ui/code";
import { Fact } from "@/ui/fact";
import { Group, PaneHeader } from "@/ui/page";
import { Time } from "@/ui/time";
import { hasFailed, isTakeover, lookOf, type Step } from "./reel";

export const Details = memo(function Details({ step, total }: { step: Step | undefined; total: number }) {
  return (
    <section aria-label="Current entry" className="flex min-h-0 flex-1 flex-col">
      <PaneHeader title={step ? lookOf(step).noun : "Entry"}>
        {step && (
          <span className="whitespace-nowrap tabular-nums">
            {formatCount(step.index + 1)} of {formatCount(total)}
          </span>
        )}
        {step && hasFailed(step) && <Badge tone="danger">failed</Badge>}
        {step?.entry.trace_id && (
          <Link
            to="/traces/$traceId"
            params={{ traceId: step.entry.trace_id }}
            search={{ span: step.entry.span_id ?? undefined }}
            className={`${buttonStyle({ variant: "ghost", size: "sm" })} ml-auto`}
          >
            <ListTree />
            {step.entry.span_id ? "Open the span" : "Open the trace"}
          </Link>
        )}
      </PaneHeader>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div key={step?.key} tabIndex={0} className="min-h-0 flex-1 space-y-3 overflow-y-auto px-4 py-3">
        {step ? <Body step={step} /> : <p className="text-muted">No entry has begun at this moment.</p>}
      </div>
    </section>
  );
});

function Body({ step }: { step: Step }) {
  const { lane, entry } = step;
  const { icon: Icon, color } = lookOf(step);
  return (
    <>
      <p className="flex gap-2 font-semibold">
        <Icon style={{ color }} className="mt-0.75" />
        <span className="line-clamp-3 wrap-anywhere">{entry.label}</span>
      </p>
      <dl className="flex flex-wrap gap-x-5 gap-y-2 tabular-nums">
        <Fact name="Began">
          <Time at={entry.start} />
        </Fact>
        {!!entry.duration_ms && <Fact name="Took">{formatDuration(entry.duration_ms)}</Fact>}
        {lane === "llm" && (
          <>
            {entry.model && entry.model !== entry.label && <Fact name="Model">{entry.model}</Fact>}
            <Fact name="Tokens in">{formatCount(entry.input_tokens)}</Fact>
            <Fact name="Tokens out">{formatCount(entry.output_tokens)}</Fact>
            <Fact name="Cost">{formatCost(entry.cost)}</Fact>
          </>
        )}
      </dl>
      {entry.error && (
        <Callout tone="danger" title="Error">
          <Value value={entry.error} />
        </Callout>
      )}
      {isTakeover(step) && <p className="text-muted">What a person types is never recorded.</p>}
      {Object.entries(partsOf(step))
        .filter(([, value]) => value != null && value !== "")
        .map(([title, value]) => (
          <Group key={title} title={title}>
            <Value value={value} />
          </Group>
        ))}
    </>
  );
}

function partsOf({ lane, entry }: Step): Record<string, unknown> {
  if (lane === "llm") return {};
  if (lane === "message") return { Text: entry.content };
  if (lane === "tool") return { Arguments: entry.arguments, Result: entry.result };
  const data: Record<string, unknown> = Object(entry.data);
  const known = {
    Arguments: data.arguments,
    Result: data.result,
    Message: entry.error === null ? data.message : null,
    Address: data.url,
    By: data.by,
  };
  // A program may post markers and console events of any shape.
  const saidByLabel = entry.kind === "person" || entry.error !== null || Object.keys(data).join() === "type";
  return saidByLabel || Object.values(known).some((value) => value != null) ? known : { Data: entry.data };
}
