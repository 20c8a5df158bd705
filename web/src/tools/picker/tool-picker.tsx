import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { BrowserProblem } from "@/runs/browser/problem";
import { Card, Group } from "@/ui/page";
import { Loaded } from "@/ui/states";
import { Memories } from "../memory/memories";
import { rosterQuery } from "../queries";
import { keyOf, serverChoice, type ToolChoice, toggled } from "./choice";
import { type Picking, type RosterTool, ToolOption } from "./row";
import { ServiceOption } from "./service";

export type { ToolChoice };

type Props = {
  agentId?: string;
  value: ToolChoice;
  onChange: (value: ToolChoice) => void;
  /** For an agent that is declared in code: only its own tools show, and only their approvals can change. */
  toolsLocked?: boolean;
};

export function ToolPicker({ agentId, value, onChange, toolsLocked = false }: Props) {
  const query = useQuery(rosterQuery(agentId));
  return (
    <Loaded query={query}>
      {(roster) => <Groups picking={{ roster, value, onChange, toolsLocked }} agentId={agentId} />}
    </Loaded>
  );
}

const NOT_SET_UP = { description: null, saved: false, error: null, enabled: true, calls: 0, errors: 0, tools: [] };

function titleOf(tool: RosterTool): string {
  if (tool.kind === "capability") return "Toolbox";
  return tool.kind === "schema" ? `Your data: ${tool.model}` : "Your code";
}

function Groups({ picking, agentId }: { picking: Picking; agentId: string | undefined }) {
  const { roster, value, onChange, toolsLocked } = picking;
  const tools = roster.tools.filter((tool) => !toolsLocked || tool.enabled);
  // A template may name a server that nobody has added yet.
  const missing = value.mcp_servers
    .map(keyOf)
    .filter((key) => !roster.services.some((service) => service.key === key))
    .map((key) => ({ ...NOT_SET_UP, key, name: key }));
  const services = [...roster.services, ...missing].filter(({ key }) => !toolsLocked || serverChoice(value, key));
  if (!tools.length && !services.length) return <p className="text-muted">Its code gives it no tools.</p>;

  return (
    <div>
      {[...new Set(tools.map(titleOf))].map((title) => (
        <List key={title} title={title}>
          {tools
            .filter((tool) => titleOf(tool) === title)
            .map((tool) => {
              const enabled = value.tools.includes(tool.key);
              return (
                <li key={tool.key}>
                  <ToolOption
                    picking={picking}
                    tool={tool}
                    enabled={enabled}
                    onToggle={(on) => onChange({ ...value, tools: toggled(value.tools, [tool.key], on) })}
                  />
                  {enabled && tool.key === "browser" && (
                    <div className="px-4 pb-3 empty:hidden">
                      <BrowserProblem tools={value.tools} />
                    </div>
                  )}
                  {agentId && tool.kind === "capability" && tool.key === "memory" && (
                    <Memories agentId={agentId} inUse={enabled} />
                  )}
                </li>
              );
            })}
        </List>
      ))}
      {(services.length > 0 || !toolsLocked) && (
        <List title="MCP servers">
          {services.map((service) => (
            <ServiceOption key={service.key} picking={picking} service={service} />
          ))}
          {!toolsLocked && (
            <li className="px-4 py-2.5 text-muted">
              {services.length ? "Add more under " : "None is set up yet. Add one under "}
              {/* In another tab, so that what is typed here stays. The list follows by itself. */}
              <Link to="/mcp-services" target="_blank" className="link">
                MCP Services
              </Link>
              .
            </li>
          )}
        </List>
      )}
    </div>
  );
}

function List({ title, children }: { title: string; children: ReactNode }) {
  return (
    <Group title={title}>
      <Card>
        <ul aria-label={title} className="divide-y">
          {children}
        </ul>
      </Card>
    </Group>
  );
}
