import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { refreshOn } from "@/api/live";

export type Tool = Schemas["ToolRow"];
export type Server = Schemas["ServerRow"];
export type Roster = Schemas["Roster"];

// New traces come every second under load, so the figures follow a clock and not those events.
const LIVE = { meta: refreshOn("agent", "mcp_servers"), refetchInterval: 30_000 };

export const toolsQuery = (hours: number) =>
  queryOptions({
    queryKey: ["tools", "list", hours],
    queryFn: ({ signal }) => api.get("/api/tools", { query: { hours }, signal }),
    placeholderData: keepPreviousData,
    ...LIVE,
  });

export const serversQuery = (hours: number) =>
  queryOptions({
    queryKey: ["tools", "servers", hours],
    queryFn: ({ signal }) => api.get("/api/mcp_servers", { query: { hours }, signal }),
    placeholderData: keepPreviousData,
    ...LIVE,
  });

export const serverQuery = (key: string, hours: number) =>
  queryOptions({
    queryKey: ["tools", "server", key, hours],
    queryFn: ({ signal }) => api.get("/api/mcp_servers/{key}", { path: { key }, query: { hours }, signal }),
    ...LIVE,
  });

export const rosterQuery = (agentId: string | undefined) =>
  queryOptions({
    queryKey: ["tools", "roster", agentId],
    queryFn: ({ signal }) =>
      agentId
        ? api.get("/api/agents/{agent_id}/tool_roster", { path: { agent_id: agentId }, signal })
        : api.get("/api/tool_roster", { signal }),
    ...LIVE,
  });
