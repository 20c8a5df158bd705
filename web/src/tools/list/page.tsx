import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import { SearchX, Wrench } from "lucide-react";
import type { Schemas } from "@/api/client";
import { sum } from "@/lib/collections";
import { formatCount, plural } from "@/lib/format";
import { useHotkeys } from "@/lib/hotkeys";
import { type Search, useUrlState } from "@/lib/search";
import { Button, buttonStyle } from "@/ui/button";
import { Snippet } from "@/ui/code";
import { Select } from "@/ui/field";
import { FilterBar, Page } from "@/ui/page";
import { SearchField } from "@/ui/search-field";
import { Segmented } from "@/ui/segmented";
import { EmptyState, Loaded } from "@/ui/states";
import { TracesLink } from "../figures";
import { type Tool, toolsQuery } from "../queries";
import { tracesSince, useHours, WindowControl } from "../window";
import { ToolPanel } from "./panel";
import { ToolTable } from "./table";

const ORIGINS = [
  { value: "all", label: "All" },
  { value: "agent", label: "Your code" },
  { value: "builtin", label: "Toolbox" },
  { value: "mcp", label: "MCP" },
];

const EXAMPLE = `@console.tool(approval=True)
def refund(order_id: int) -> str:
    """Refund an order in full."""`;

export default function ToolsPage() {
  const query = useQuery(toolsQuery(useHours()));
  return (
    <Page title="Tools" actions={<WindowControl />}>
      <Loaded query={query}>{(list) => (list.tools.length ? <Inventory list={list} /> : <NoTools />)}</Loaded>
    </Page>
  );
}

function matches(tool: Tool, { origin, server, q = "" }: Search): boolean {
  const text = `${tool.name} ${tool.description ?? ""} ${tool.mcp_server ?? ""}`.toLowerCase();
  const words = q.toLowerCase().split(/\s+/);
  return (
    (origin ?? tool.origin) === tool.origin &&
    (!server || server === tool.mcp_server) &&
    words.every((word) => text.includes(word))
  );
}

function Inventory({ list }: { list: Schemas["ToolList"] }) {
  const [search, update] = useUrlState();
  const tools = list.tools.filter((tool) => matches(tool, search));
  const selected = list.tools.find((tool) => tool.name === search.tool);
  const select = (tool: string | undefined) => update({ tool }, { replace: true });
  const step = (by: number) => {
    const next = tools[tools.findIndex(({ name }) => name === search.tool) + by];
    if (next) select(next.name);
  };
  useHotkeys({ j: () => step(1), k: () => step(-1), Escape: () => select(undefined) });

  return (
    <>
      <div className={clsx(selected && "max-lg:hidden")}>
        <FilterBar>
          <SearchField
            label="Search tools"
            placeholder="Search names and descriptions"
            value={search.q ?? ""}
            onChange={(q) => update({ q: q || undefined }, { replace: Boolean(search.q) })}
          />
          <Segmented
            label="Origin"
            value={search.origin ?? "all"}
            options={ORIGINS}
            onChange={(origin) => update({ origin: origin === "all" ? undefined : origin, server: undefined })}
          />
          {list.servers.length > 0 && (
            <Select
              label="MCP server"
              value={search.server ?? ""}
              onChange={(event) => update({ server: event.target.value || undefined, origin: undefined })}
            >
              <option value="">Any server</option>
              {list.servers.map(({ key, name }) => (
                <option key={key} value={key}>
                  {name}
                </option>
              ))}
            </Select>
          )}
          <Totals tools={tools} whole={tools.length === list.tools.length} since={list.since} />
        </FilterBar>
      </div>
      <div className="flex min-h-0 flex-1">
        <div className={clsx("relative flex min-w-0 flex-1 flex-col overflow-y-auto", selected && "max-lg:hidden")}>
          {tools.length ? (
            <ToolTable tools={tools} since={list.since} selected={selected} onSelect={select} />
          ) : (
            <EmptyState icon={SearchX} title="No tools match">
              <Button onClick={() => update({ q: undefined, origin: undefined, server: undefined })}>
                Clear the search and filters
              </Button>
            </EmptyState>
          )}
        </div>
        {selected && (
          <ToolPanel key={selected.name} tool={selected} since={list.since} onClose={() => select(undefined)} />
        )}
      </div>
    </>
  );
}

function Totals({ tools, whole, since }: { tools: Tool[]; whole: boolean; since: string }) {
  const calls = plural(
    sum(tools, (tool) => tool.calls),
    "call",
  );
  const unused = tools.filter((tool) => tool.unused).length;
  return (
    <p className="ml-auto text-sm text-muted tabular-nums">
      {plural(tools.length, "tool")}
      {unused > 0 && ` · ${formatCount(unused)} unused`} ·{" "}
      {whole ? <TracesLink search={tracesSince(since, { with_tools: "true" })}>{calls}</TracesLink> : calls}
    </p>
  );
}

function NoTools() {
  return (
    <EmptyState
      icon={Wrench}
      title="No tools yet"
      description="A tool shows here once an agent has it, or a trace tells of it. Give an agent one from the toolbox or an MCP server, or declare your own:"
    >
      <Snippet code={EXAMPLE} />
      <Link to="/agents" className={buttonStyle({ variant: "primary" })}>
        Choose an agent
      </Link>
      <Link to="/mcp-services" className={buttonStyle()}>
        Add an MCP server
      </Link>
    </EmptyState>
  );
}
