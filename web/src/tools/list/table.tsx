import clsx from "clsx";
import { useEffect, useRef, useState } from "react";
import { formatCount, formatDuration, formatPercent, NONE } from "@/lib/format";
import { formatDayMinute } from "@/lib/time";
import { Badge } from "@/ui/badge";
import { Button } from "@/ui/button";
import { ServerMessage } from "@/ui/server-message";
import { Table, Td, Th, TwoLines } from "@/ui/table";
import { Time } from "@/ui/time";
import { TracesLink } from "../figures";
import type { Tool } from "../queries";
import { tracesSince } from "../window";

const STEP = 200;

type Shared = { since: string; selected: Tool | undefined; onSelect: (name: string) => void };

export function ToolTable({ tools, ...shared }: Shared & { tools: Tool[] }) {
  const [limit, setLimit] = useState(STEP);
  const head = (
    <>
      <Th>Tool</Th>
      <Th from="md" className="w-32">
        From
      </Th>
      {!shared.selected && (
        <Th from="xl" className="w-48">
          Agents
        </Th>
      )}
      <Th numeric className="w-20">
        Calls
      </Th>
      <Th numeric className="w-20">
        Errors
      </Th>
      <Th from="sm" numeric className="w-20">
        Average
      </Th>
      {!shared.selected && (
        <Th from="lg" numeric className="w-34">
          Last called
        </Th>
      )}
    </>
  );
  return (
    <>
      <Table label="Tools" head={head}>
        {tools.slice(0, limit).map((tool) => (
          <Row key={tool.name} tool={tool} {...shared} />
        ))}
      </Table>
      {tools.length > limit && (
        <div className="border-t p-3 text-center">
          <Button onClick={() => setLimit(limit + STEP)}>Show more ({formatCount(tools.length - limit)} left)</Button>
        </div>
      )}
    </>
  );
}

function Row({ tool, since, selected, onSelect }: Shared & { tool: Tool }) {
  const row = useRef<HTMLTableRowElement>(null);
  const active = tool === selected;
  useEffect(() => {
    if (active) row.current?.scrollIntoView({ block: "nearest" });
  }, [active]);
  const traces = tracesSince(since, { tool: tool.name });
  const agents = [...new Set([...tool.agents, ...tool.configured_by])].join(", ");
  const none = <span className="text-muted">{NONE}</span>;

  return (
    <tr ref={row} className={clsx("relative scroll-mt-8", active ? "bg-accent-wash" : "hover:bg-sunken")}>
      <Td>
        <TwoLines under={tool.description && <ServerMessage text={tool.description} />}>
          <button
            type="button"
            aria-current={active}
            onClick={() => onSelect(tool.name)}
            className="font-mono text-sm font-medium after:absolute after:inset-0"
          >
            {tool.base_name}
          </button>
        </TwoLines>
      </Td>
      <Td from="md">
        <Badge tone={tool.mcp_server ? "accent" : "neutral"}>{tool.source_label}</Badge>
      </Td>
      {!selected && (
        <Td from="xl">
          <div className="truncate text-soft">{agents || none}</div>
        </Td>
      )}
      <Td numeric>
        {tool.unused ? (
          <span className="text-sm text-muted">Unused</span>
        ) : (
          <TracesLink search={traces}>{formatCount(tool.calls)}</TracesLink>
        )}
      </Td>
      <Td numeric>
        {tool.errors ? (
          <TracesLink failed search={traces}>
            {formatPercent(tool.error_rate)}
          </TracesLink>
        ) : (
          none
        )}
      </Td>
      <Td from="sm" numeric>
        {tool.avg_duration_ms === null ? none : formatDuration(tool.avg_duration_ms)}
      </Td>
      {!selected && (
        <Td from="lg" numeric>
          {tool.last_seen ? <Time at={tool.last_seen} format={formatDayMinute} /> : none}
        </Td>
      )}
    </tr>
  );
}
