import clsx from "clsx";
import { useCallback, useMemo } from "react";
import { useUrlState } from "@/lib/search";
import { Segmented } from "@/ui/segmented";
import type { Trace } from "../queries";
import { Conversation } from "./conversation/conversation";
import { SpanPanel } from "./span-panel";
import { TracePanel } from "./trace-panel";
import { Waterfall } from "./waterfall/waterfall";

const VIEWS = [
  { value: "conversation", label: "Conversation" },
  { value: "waterfall", label: "Waterfall" },
] as const;

/** The conversation beside the waterfall. A narrow screen shows one at a time. */
export function Panes({ trace }: { trace: Trace }) {
  const [search, update] = useUrlState();
  const spans = useMemo(() => new Map(trace.spans.map((span) => [span.span_id, span])), [trace.spans]);
  const selected = spans.get(search.span ?? "");
  const view = search.view ?? (selected ? "waterfall" : "conversation");
  const select = useCallback((span: string | undefined) => update({ span }, { replace: true }), [update]);
  const reveal = useCallback((span: string) => update({ span, view: undefined }, { replace: true }), [update]);

  return (
    <>
      <div className="flex shrink-0 justify-center border-b py-1.5 md:hidden">
        <Segmented
          label="View"
          value={view}
          options={VIEWS}
          onChange={(next) => update({ view: next }, { replace: true })}
        />
      </div>
      <div className="grid min-h-0 flex-1 grid-rows-1 md:grid-cols-2 md:divide-x">
        <section
          aria-label="Conversation"
          className={clsx("flex min-w-0 flex-col", view === "waterfall" && "max-md:hidden")}
        >
          <Conversation trace={trace} spans={spans} selectedId={selected?.span_id} onSelect={reveal} />
        </section>
        <div className={clsx("flex min-w-0 flex-col", view !== "waterfall" && "max-md:hidden")}>
          <Waterfall spans={trace.spans} selectedId={selected?.span_id} onSelect={select} />
          {selected ? (
            <SpanPanel trace={trace} span={selected} onClose={() => select(undefined)} />
          ) : (
            <TracePanel trace={trace} />
          )}
        </div>
      </div>
    </>
  );
}
