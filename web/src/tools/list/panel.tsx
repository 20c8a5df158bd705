import { Link } from "@tanstack/react-router";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import { formatCount, formatDuration, formatPercent } from "@/lib/format";
import { formatDayMinute } from "@/lib/time";
import { IconButton } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Value } from "@/ui/code";
import { Fold } from "@/ui/fold";
import { Group, PaneHeader } from "@/ui/page";
import { Time } from "@/ui/time";
import { TracesLink } from "../figures";
import type { Tool } from "../queries";
import { tracesSince } from "../window";
import { Parameters } from "./parameters";

const DESCRIPTION = { characters: 400, lines: 6 };

export function ToolPanel({ tool, since, onClose }: { tool: Tool; since: string; onClose: () => void }) {
  const traces = tracesSince(since, { tool: tool.name });
  return (
    <section aria-label="Tool" className="flex min-w-0 flex-col max-lg:flex-1 lg:w-md lg:border-l">
      <PaneHeader title={<span className="font-mono">{tool.name}</span>}>
        <span className="ml-auto flex">
          <IconButton icon={X} size="sm" label="Close" onClick={onClose} />
        </span>
      </PaneHeader>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a pane that scrolls must take the keyboard */}
      <div tabIndex={0} className="relative min-h-0 flex-1 space-y-4 overflow-y-auto p-4">
        {tool.description && (
          <div>
            <Fold text={tool.description} size={DESCRIPTION}>
              {(shown) => <p className="whitespace-pre-wrap text-soft wrap-anywhere">{shown}</p>}
            </Fold>
          </div>
        )}
        <dl className="grid grid-cols-[6.5rem_minmax(0,1fr)] gap-y-1.5 wrap-anywhere">
          <Fact name="From">
            {tool.mcp_server ? (
              <Link to="/mcp-services" search={{ server: tool.mcp_server }} className="link">
                {tool.source_label}
              </Link>
            ) : (
              tool.source_label
            )}
          </Fact>
          <Fact name="Calls">
            {tool.unused ? "None in this range" : <TracesLink search={traces}>{formatCount(tool.calls)}</TracesLink>}
          </Fact>
          <Fact name="Errors">
            {tool.errors > 0 && (
              <TracesLink failed search={traces}>
                {formatCount(tool.errors)} ({formatPercent(tool.error_rate)})
              </TracesLink>
            )}
          </Fact>
          <Fact name="Average">{tool.avg_duration_ms !== null && formatDuration(tool.avg_duration_ms)}</Fact>
          <Fact name="Last called">{tool.last_seen && <Time at={tool.last_seen} format={formatDayMinute} />}</Fact>
          <Fact name={tool.unused ? "Offered to" : "Agents"}>
            {tool.agents.length > 0 && (
              <span className="flex flex-wrap gap-x-3">
                {tool.agents.map((agent) => (
                  <TracesLink key={agent} search={{ ...(tool.unused ? tracesSince(since, {}) : traces), agent }}>
                    {agent}
                  </TracesLink>
                ))}
              </span>
            )}
          </Fact>
          <Fact name="Turned on for">{tool.configured_by.join(", ")}</Fact>
        </dl>
        {tool.last_error && (
          <Callout tone="danger" title="Last error">
            <p className="whitespace-pre-wrap">{tool.last_error}</p>
            <OpenTrace id={tool.last_error_trace_id}>Open the trace that failed</OpenTrace>
          </Callout>
        )}
        {tool.parameters && (
          <Group title="Parameters">
            <Parameters schema={tool.parameters} />
          </Group>
        )}
        {tool.sample_arguments != null && (
          <Group title="Arguments of the last call">
            <div className="rounded-md border bg-sunken px-2.5 py-1.5">
              <Value value={tool.sample_arguments} />
            </div>
            <OpenTrace id={tool.sample_trace_id}>Open its trace</OpenTrace>
          </Group>
        )}
      </div>
    </section>
  );
}

function Fact({ name, children }: { name: string; children: ReactNode }) {
  if (!children) return null;
  return (
    <>
      <dt className="text-muted">{name}</dt>
      <dd className="tabular-nums">{children}</dd>
    </>
  );
}

function OpenTrace({ id, children }: { id: string | null; children: ReactNode }) {
  if (!id) return null;
  return (
    <Link to="/traces/$traceId" params={{ traceId: id }} className="link text-sm">
      {children}
    </Link>
  );
}
