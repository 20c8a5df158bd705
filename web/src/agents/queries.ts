import { keepPreviousData, queryOptions, useMutation, useQueryClient } from "@tanstack/react-query";
import { api, type QueryOf, type Schemas } from "@/api/client";
import { refreshOn } from "@/api/live";

export type AgentCard = Schemas["AgentCard"];
export type Agent = Schemas["AgentDetail"];
export type AgentFields = Schemas["AgentFields"];
export type AgentRun = Schemas["AgentRun"];
export type Analytics = Schemas["Analytics"];
export type Template = Schemas["Template"];
export type Version = Schemas["VersionRow"];
export type CardFilter = QueryOf<"/api/agents">;
export type RunFilter = QueryOf<"/api/agents/{agent_id}/runs">;

const FIGURES = refreshOn("agent", "run", "traces", "evaluation", "evaluation_run");
const pathOf = (agent_id: string) => ({ agent_id });

export const cardsQuery = (query: CardFilter) =>
  queryOptions({
    queryKey: ["agents", "cards", query],
    queryFn: async ({ signal }) => ({ ...(await api.get("/api/agents", { query, signal })), filter: query }),
    placeholderData: keepPreviousData,
    meta: FIGURES,
  });

export const agentQuery = (id: string) =>
  queryOptions({
    queryKey: ["agents", id, "record"],
    queryFn: async ({ signal }): Promise<Agent> =>
      (await api.get("/api/agents/{agent_id}", { path: pathOf(id), signal })).agent,
    meta: { refreshOn: (event) => event.type === "agent" && event.id === id },
  });

export const analyticsQuery = (id: string, days: number) =>
  queryOptions({
    queryKey: ["agents", id, "analytics", days],
    queryFn: ({ signal }) => api.get("/api/agents/{agent_id}/analytics", { path: pathOf(id), query: { days }, signal }),
    placeholderData: keepPreviousData,
    meta: FIGURES,
  });

/** New traces do not refresh it: a busy agent's rows would move every second. */
export const agentRunsQuery = (id: string, query: RunFilter) =>
  queryOptions({
    queryKey: ["agents", id, "runs", query],
    queryFn: ({ signal }) => api.get("/api/agents/{agent_id}/runs", { path: pathOf(id), query, signal }),
    placeholderData: keepPreviousData,
    meta: refreshOn("run"),
  });

const VERSIONS_A_PAGE = 20;

export const versionsQuery = (agent: Agent, before: number | undefined) =>
  queryOptions({
    queryKey: ["agents", agent.id, "versions", agent.version_number, agent.release_digest, before],
    queryFn: ({ signal }) => {
      const request = { path: pathOf(agent.id), query: { limit: VERSIONS_A_PAGE, before }, signal };
      return api.get("/api/agents/{agent_id}/versions", request);
    },
    placeholderData: keepPreviousData,
  });

export const exportQuery = (agent: Agent) =>
  queryOptions({
    queryKey: ["agents", agent.id, "export", agent.updated_at],
    queryFn: ({ signal }) => api.get("/api/agents/{agent_id}/export", { path: pathOf(agent.id), signal }),
  });

export const templatesQuery = queryOptions({
  queryKey: ["agents", "templates"],
  queryFn: async ({ signal }) => (await api.get("/api/templates", { signal })).templates,
  staleTime: 0,
});

export const presetsQuery = queryOptions({
  queryKey: ["agents", "presets"],
  queryFn: async ({ signal }) => (await api.get("/api/agents/presets", { signal })).presets,
  staleTime: Number.POSITIVE_INFINITY,
});

/** The reply is shown at once, so that a saved field never flickers back to its old value. */
function useAgentMutation<Input, Reply extends { agent: Agent }>(
  mutationFn: (input: Input) => Promise<Reply>,
  showsOwnError = true,
) {
  const client = useQueryClient();
  return useMutation({
    mutationFn,
    onSuccess({ agent }) {
      client.setQueryData(agentQuery(agent.id).queryKey, agent);
      void client.invalidateQueries({ queryKey: ["agents"], refetchType: "none" });
    },
    meta: { showsOwnError },
  });
}

type Creation = { template: string | undefined; fields: () => Schemas["NewAgentFields"] };

export const useCreateAgent = () =>
  useAgentMutation(async ({ template, fields }: Creation) =>
    template
      ? api.post("/api/templates/{template_id}/use", { path: { template_id: template }, body: { agent: fields() } })
      : api.post("/api/agents", { body: { agent: fields() } }),
  );

export const useChangeAgent = (id: string, showsOwnError = true) =>
  useAgentMutation(
    async (change: () => Schemas["AgentChange"]) =>
      api.patch("/api/agents/{agent_id}", { path: pathOf(id), body: change() }),
    showsOwnError,
  );

export const useRestoreVersion = (id: string) =>
  useAgentMutation((version_id: string) =>
    api.post("/api/agents/{agent_id}/restore", { path: pathOf(id), body: { version_id } }),
  );

export const useDuplicateAgent = (id: string) =>
  useAgentMutation(() => api.post("/api/agents/{agent_id}/duplicate", { path: pathOf(id) }), false);

export const DELETING = ["agents", "delete"];

export function useDeleteAgent(id: string, leave: () => Promise<void>) {
  const client = useQueryClient();
  return useMutation({
    mutationKey: DELETING,
    mutationFn: () => api.delete("/api/agents/{agent_id}", { path: pathOf(id) }),
    async onSuccess() {
      client.removeQueries({ queryKey: ["agents", "cards"] });
      await leave();
      client.removeQueries({ queryKey: ["agents", id] });
    },
    meta: { showsOwnError: true },
  });
}
