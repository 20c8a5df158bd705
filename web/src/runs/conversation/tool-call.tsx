import clsx from "clsx";
import { ChevronRight, Wrench } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Schemas } from "@/api/client";
import { formatDuration } from "@/lib/format";
import { readable } from "@/lib/json";
import { Badge } from "@/ui/badge";
import { Value } from "@/ui/code";
import { CallLine } from "@/ui/turn";
import { Blocks } from "../blocks/reply";
import { Running } from "../detail/status";
import type { Call } from "./turns";

const PREVIEW = 160;

const preview = (value: unknown) => readable(value, 0).text.slice(0, PREVIEW);

type RunStatus = Schemas["RunSummary"]["status"];
type Props = { call: Call; runStatus?: RunStatus; onAnswer?: (message: string) => void };

/** One line, which opens to the call's input and result. What `render_ui` drew stands under it. */
export function ToolCall({ call, runStatus, onAnswer }: Props) {
  const [open, setOpen] = useState(false);
  const { name, outcome } = call;
  const given = outcome?.tool_arguments ?? call.arguments;
  const error = outcome?.tool_error;
  const blocks = name === "render_ui" && outcome && !error ? (given as { blocks?: unknown } | null)?.blocks : undefined;
  return (
    <>
      <article
        aria-label={`Tool call ${name}`}
        className={clsx("divide-y overflow-hidden rounded-lg border", error && !outcome.declined && "border-danger/40")}
      >
        <button
          type="button"
          aria-expanded={open}
          onClick={() => setOpen(!open)}
          className="flex h-7.5 w-full items-center gap-2 bg-sunken px-2.5 text-left text-sm hover:bg-hover"
        >
          <Wrench className={error ? "text-danger" : "text-muted"} />
          <span className="max-w-1/2 shrink-0 truncate font-mono font-semibold">{name}</span>
          <span className="grid min-w-0 flex-1 auto-cols-[minmax(0,auto)] grid-flow-col justify-start gap-2 font-mono text-muted">
            {!blocks && given != null && <span className="truncate">{preview(given)}</span>}
            {!blocks && !error && outcome?.tool_result != null && (
              <span className="truncate text-soft max-sm:hidden">→ {preview(outcome.tool_result)}</span>
            )}
          </span>
          <Standing outcome={outcome} runStatus={runStatus} />
          <ChevronRight className={clsx("text-muted", open && "rotate-90")} />
        </button>
        {open && given != null && (
          <CallLine name="Input">
            <Value value={given} />
          </CallLine>
        )}
        {open && outcome && !error && (
          <CallLine name="Result">
            <Value value={outcome.tool_result ?? outcome.content} />
          </CallLine>
        )}
        {error && (
          <CallLine name="Error">
            <Value value={error} />
          </CallLine>
        )}
      </article>
      {blocks !== undefined && <Blocks blocks={blocks} onAnswer={onAnswer} />}
    </>
  );
}

function Standing({ outcome, runStatus }: { outcome: Call["outcome"]; runStatus?: RunStatus }): ReactNode {
  if (outcome?.declined) return <Badge>declined</Badge>;
  if (outcome?.tool_error) return <Badge tone="danger">failed</Badge>;
  if (outcome) {
    const took = outcome.duration_ms;
    return took !== null && <span className="text-muted tabular-nums">{formatDuration(took)}</span>;
  }
  if (runStatus === "awaiting_input") return <Badge tone="warning">waiting</Badge>;
  if (runStatus === "pending") return <Badge>queued</Badge>;
  if (runStatus !== "running") return <span className="text-muted">no result</span>;
  return <Running />;
}
