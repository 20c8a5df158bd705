import clsx from "clsx";
import { useEffect, useRef, useState } from "react";
import { formatCount } from "@/lib/format";
import { formatDayMinute } from "@/lib/time";
import { Badge } from "@/ui/badge";
import { Button } from "@/ui/button";
import { ServerMessage } from "@/ui/server-message";
import { Table, Td, Th, TwoLines } from "@/ui/table";
import { Time } from "@/ui/time";
import { NO_FIGURE, USAGE_HEAD, UsageCells } from "../figures";
import type { Tool } from "../queries";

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
      {USAGE_HEAD}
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

  const agents = [...new Set([...tool.agents, ...tool.configured_by])].join(", ");

  return (
    <tr ref={row} className={clsx("relative scroll-mt-8", active ? "bg-accent-wash" : "hover:bg-sunken")}>
      <Td>
        <TwoLines under={tool.description && <ServerMessage text={tool.description} />}>
          <button
            type="button"
            aria-current={active}
            onClick={() => onSelect(tool.name)}
            title={tool.name}
            className="block max-w-full truncate font-mono text-sm leading-5 font-medium after:absolute after:inset-0"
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
          <div className="truncate text-soft">{agents || NO_FIGURE}</div>
        </Td>
      )}
      <UsageCells tool={tool} since={since} />
      {!selected && (
        <Td from="lg" numeric>
          {tool.last_seen ? <Time at={tool.last_seen} format={formatDayMinute} /> : NO_FIGURE}
        </Td>
      )}
    </tr>
  );
}
