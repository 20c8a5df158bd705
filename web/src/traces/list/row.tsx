import { Link, useNavigate } from "@tanstack/react-router";
import { MessageSquareText, ThumbsDown, ThumbsUp } from "lucide-react";
import { memo, useEffect, useRef } from "react";
import { formatDuration, formatQuantity, NONE, plural } from "@/lib/format";
import { formatDayOrDate, formatSecond } from "@/lib/time";
import { Checkbox } from "@/ui/field";
import { LinkedRow } from "@/ui/linked-row";
import { Td, Th, TwoLines } from "@/ui/table";
import { Time } from "@/ui/time";
import { Tooltip } from "@/ui/tooltip";
import { TraceCost } from "../cost";
import type { TraceRow } from "../queries";
import { withoutDate, withoutMarks } from "../shorten";
import { StatusIcon } from "../status";
import { totalTokens } from "../tokens";

export function Headings() {
  return (
    <>
      <Th from="sm" className="w-28">
        Time
      </Th>
      <Th from="md" className="w-38">
        Agent
      </Th>
      <Th>Input and output</Th>
      <Th from="xl" className="w-42">
        Model
      </Th>
      <Th from="lg" numeric className="w-18">
        Tokens
      </Th>
      <Th from="sm" numeric className="w-23">
        Cost
      </Th>
      <Th numeric className="w-22">
        Duration
      </Th>
    </>
  );
}

type Props = {
  trace: TraceRow;
  active: boolean;
  selected: boolean;
  onToggle: (id: string) => void;
  onOpen: (id: string) => void;
};

export const Row = memo(function Row({ trace, active, selected, onToggle, onOpen }: Props) {
  const navigate = useNavigate();
  const link = useRef<HTMLAnchorElement>(null);
  const page = { to: "/traces/$traceId", params: { traceId: trace.trace_id } } as const;
  const agent = trace.agent ?? trace.service ?? trace.name;
  const tokens = totalTokens(trace.tokens);

  // The cursor is real focus, so that Enter opens the row and a screen reader follows.
  useEffect(() => {
    if (active && document.activeElement?.matches("body, main, table *")) link.current?.focus({ preventScroll: true });
  }, [active]);

  return (
    <LinkedRow
      onOpen={() => navigate(page)}
      onClick={() => onOpen(trace.trace_id)}
      background={selected ? "bg-accent-wash" : active ? "bg-hover" : undefined}
    >
      <Td>
        {/* biome-ignore lint/a11y/noLabelWithoutControl: Checkbox renders the input */}
        <label className="-mr-2.5 -ml-4 flex h-11 cursor-pointer items-center pl-4">
          <Checkbox
            aria-label={`Select trace ${trace.trace_id.slice(0, 8)}`}
            checked={selected}
            onChange={() => onToggle(trace.trace_id)}
          />
        </label>
      </Td>
      <Td from="sm">
        <TwoLines under={formatDayOrDate(trace.timestamp)}>
          <Time at={trace.timestamp} format={formatSecond} />
        </TwoLines>
      </Td>
      <Td from="md">
        <TwoLines under={trace.action ?? (trace.agent ? trace.service : trace.name)}>
          <span className="font-medium">{agent}</span>
        </TwoLines>
      </Td>
      <Td>
        <div className="flex items-center gap-2.5">
          <StatusIcon trace={trace} />
          <Link ref={link} {...page} className="min-w-0 flex-1 outline-none">
            <TwoLines under={<Outcome trace={trace} agent={agent} />}>
              {trace.input_preview || trace.name || trace.trace_id}
            </TwoLines>
          </Link>
          <Marks trace={trace} />
        </div>
      </Td>
      <Td from="xl">
        <TwoLines under={<Calls trace={trace} />}>
          <span title={trace.model ?? undefined} className="text-soft">
            {withoutDate(trace.model ?? NONE)}
          </span>
        </TwoLines>
      </Td>
      <Td from="lg" numeric>
        {tokens === null ? <span className="text-muted">{NONE}</span> : formatQuantity(tokens)}
      </Td>
      <Td from="sm" numeric>
        <TraceCost trace={trace} />
      </Td>
      <Td numeric>
        {formatDuration(trace.duration_ms)}
        <div className="text-sm text-muted sm:hidden">
          <Time at={trace.timestamp} format={formatSecond} />
        </div>
      </Td>
    </LinkedRow>
  );
});

function Outcome({ trace, agent }: { trace: TraceRow; agent: string }) {
  const failure = [trace.error_class, trace.error].filter(Boolean).join(" · ");
  return (
    <>
      <span className="mr-2 font-medium md:hidden">{agent}</span>
      {trace.status === "error" ? <span className="text-danger">{failure}</span> : withoutMarks(trace.output_preview)}
    </>
  );
}

function Calls({ trace }: { trace: TraceRow }) {
  if (!trace.llm_calls && !trace.tool_call_count) return plural(trace.span_count, "span");
  return (
    <>
      {plural(trace.llm_calls, "call")}
      {trace.tool_call_count > 0 && ` · ${plural(trace.tool_call_count, "tool")}`}
      {trace.tool_errors > 0 && <span className="text-danger"> · {trace.tool_errors} failed</span>}
    </>
  );
}

function Marks({ trace: { feedback, note } }: { trace: TraceRow }) {
  return (
    <>
      {note && (
        <Tooltip content={<span className="line-clamp-6 whitespace-pre-wrap">{note}</span>}>
          <MessageSquareText role="img" aria-label={`Note: ${note}`} className="text-muted" />
        </Tooltip>
      )}
      {feedback === 1 && <ThumbsUp role="img" aria-label="Thumb up" className="text-success" />}
      {feedback === 0 && <ThumbsDown role="img" aria-label="Thumb down" className="text-danger" />}
    </>
  );
}
