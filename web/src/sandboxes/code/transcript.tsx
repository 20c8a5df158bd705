// biome-ignore-all lint/suspicious/noArrayIndexKey: entries are only ever added at the end
import clsx from "clsx";
import { ChevronRight, CircleCheck, CircleMinus, CircleX, LoaderCircle } from "lucide-react";
import { memo, useMemo, useState } from "react";
import type { Schemas } from "@/api/client";
import { Value } from "@/ui/code";
import { Markdown } from "@/ui/markdown";

type Entry = Schemas["TranscriptEntry"];
type Step = { entry: Entry; result?: Entry };

/** Each call with its result. A call that is given again keeps its first place. */
function stepsOf(entries: Entry[]): Step[] {
  const [steps, calls]: [Step[], Map<string, Step>] = [[], new Map()];
  for (const entry of entries) {
    const call = entry.call_id ? calls.get(entry.call_id) : undefined;
    if (call) call[entry.kind === "result" ? "result" : "entry"] = entry;
    else if (entry.kind !== "result") {
      const step = { entry };
      steps.push(step);
      if (entry.call_id) calls.set(entry.call_id, step);
    }
  }
  return steps;
}

export function Transcript({ entries, isLive }: { entries: Entry[]; isLive: boolean }) {
  const steps = useMemo(() => stepsOf(entries), [entries]);
  if (!steps.length) return null;
  return (
    <ol aria-label="Transcript" className="space-y-2">
      {steps.map(({ entry, result }, index) => (
        <li key={index} className="min-w-0">
          {entry.kind === "call" && <Call call={entry} result={result} isLive={isLive && !result} />}
          {entry.kind === "text" && <Markdown text={entry.text} />}
          {(entry.kind === "thinking" || entry.kind === "notice") && (
            <p
              className={clsx(
                "whitespace-pre-wrap text-sm text-muted wrap-anywhere",
                entry.kind === "thinking" && "italic",
              )}
            >
              {entry.text}
            </p>
          )}
        </li>
      ))}
    </ol>
  );
}

const Call = memo(function Call({ call, result, isLive }: { call: Entry; result?: Entry; isLive: boolean }) {
  const [isOpen, setOpen] = useState(false);
  const output = result?.text.trim();
  return (
    <div className="rounded-md border bg-sunken text-sm">
      <button
        type="button"
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
        className="block w-full rounded-md px-2.5 py-1.5 text-left hover:bg-hover"
      >
        <span className="flex items-center gap-2">
          <Outcome result={result} isLive={isLive} />
          <span className="max-w-1/2 shrink-0 truncate font-medium">{call.name}</span>
          <span className="min-w-0 flex-1 truncate font-mono text-soft">{call.text}</span>
          <ChevronRight className={clsx("text-muted", isOpen && "rotate-90")} />
        </span>
        {!isOpen && output && <span className="block truncate pl-5.5 font-mono text-soft">{output.slice(0, 300)}</span>}
      </button>
      {isOpen && (
        <div className="divide-y border-t *:px-2.5 *:py-2">
          {(call.arguments || call.text) && (
            <div>
              <Value value={call.arguments ?? call.text} />
            </div>
          )}
          <div>{output ? <Value value={output} /> : <p className="text-soft">No output{isLive && " yet"}.</p>}</div>
        </div>
      )}
    </div>
  );
});

function Outcome({ result, isLive }: { result?: Entry; isLive: boolean }) {
  if (isLive) return <LoaderCircle role="img" aria-label="Running" className="text-accent motion-safe:animate-spin" />;
  if (!result) return <CircleMinus role="img" aria-label="No result" className="text-muted" />;
  if (result.is_error) return <CircleX role="img" aria-label="Failed" className="text-danger" />;
  return <CircleCheck role="img" aria-label="Done" className="text-success" />;
}
