import { useVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import { MessagesSquare } from "lucide-react";
import { useEffect, useMemo, useRef } from "react";
import { plural } from "@/lib/format";
import { Dot } from "@/ui/badge";
import { Callout } from "@/ui/callout";
import { Snippet, Value } from "@/ui/code";
import { PaneHeader } from "@/ui/page";
import { EmptyState } from "@/ui/states";
import type { Span, Trace } from "../../queries";
import { subagentsOf } from "./subagents";
import { TurnView } from "./turn";
import { conversationOf, type Turn } from "./turns";

// A run of ordinary length is drawn whole, so that the browser's own find works on it.
const MOST_DRAWN_WHOLE = 60;

type Props = {
  trace: Trace;
  spans: ReadonlyMap<string, Span>;
  selectedId: string | undefined;
  onSelect: (spanId: string) => void;
};

/** A question first appears in the span that answers it, but that span's time and cost belong to the answer. */
const ownSpanId = (turn: Turn) => (turn.kind === "call" || turn.role === "assistant" ? turn.spanId : null);

export function Conversation({ trace, spans, selectedId, onSelect }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const turns = useMemo(() => conversationOf(trace, spans), [trace, spans]);
  // Answers in a resent history share a span too: only the last one is its own.
  const turnOfSpan = useMemo(() => new Map(turns.map((turn, index) => [ownSpanId(turn), index])), [turns]);
  const subagents = useMemo(() => subagentsOf(trace), [trace]);
  const virtual = useVirtualizer({
    count: turns.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => 90,
    overscan: turns.length <= MOST_DRAWN_WHOLE ? MOST_DRAWN_WHOLE : 5,
  });
  const items = virtual.getVirtualItems();
  const current = selectedId === undefined ? undefined : turnOfSpan.get(selectedId);
  useEffect(() => void (current !== undefined && virtual.scrollToIndex(current)), [current, virtual]);

  return (
    <>
      <div className="max-md:hidden">
        <PaneHeader title="Conversation">
          {trace.messages.length > 0 && plural(trace.messages.length, "message")}
        </PaneHeader>
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div ref={scroller} tabIndex={0} className="relative min-h-0 flex-1 overflow-y-auto py-2 [overflow-anchor:none]">
        <div style={{ height: virtual.getTotalSize() }}>
          <div style={{ transform: `translateY(${items[0]?.start ?? 0}px)` }}>
            {items.map(({ index }) => {
              const turn = turns[index] as Turn;
              const spanId = ownSpanId(turn);
              const subagent = subagents.get(turn.spanId ?? "");
              const span = spanId && turnOfSpan.get(spanId) === index ? spans.get(spanId) : undefined;
              return (
                <div
                  key={index}
                  ref={virtual.measureElement}
                  data-index={index}
                  className={clsx("border-l-2 pr-4 pl-3.5", index === current ? "border-accent" : "border-transparent")}
                >
                  <div className={clsx("py-2", subagent && "ml-7.5 border-l border-line-strong border-dashed pl-3")}>
                    <TurnView turn={turn} span={span} subagent={subagent} onSelect={onSelect} />
                  </div>
                </div>
              );
            })}
          </div>
        </div>
        <Ending trace={trace} empty={!turns.length} />
      </div>
    </>
  );
}

function Ending({ trace, empty }: { trace: Trace; empty: boolean }) {
  const hint = trace.capture_hint;
  return (
    <div className="space-y-3 px-4 py-2">
      {trace.status === "error" && (
        <Callout tone="danger" title={`The run failed${trace.error_class ? `: ${trace.error_class}` : ""}`}>
          {trace.error && <Value value={trace.error} />}
        </Callout>
      )}
      {hint && (
        <Callout tone="accent" title={`${hint.library} sent no messages`}>
          <p>{hint.note}</p>
          <Snippet code={hint.switch} />
        </Callout>
      )}
      {!trace.complete && (
        <p className="flex items-center gap-2 text-muted">
          <Dot tone="accent" pulse />
          The root span has not arrived. More shows here as it comes.
        </p>
      )}
      {empty && !hint && (
        <EmptyState
          icon={MessagesSquare}
          title="No conversation"
          description="This trace has no messages or tool calls. Its spans are in the waterfall."
        />
      )}
    </div>
  );
}
