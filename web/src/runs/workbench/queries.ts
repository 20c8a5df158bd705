import { infiniteQueryOptions, type QueryClient, queryOptions } from "@tanstack/react-query";
import { api } from "@/api/client";
import { refreshOn, type ServerEvent } from "@/api/live";

const PAGE = 50;
export const MOST_LISTED = 50;

export const conversationsQuery = (agentId: string) =>
  queryOptions({
    queryKey: ["conversations", agentId],
    async queryFn({ signal }) {
      const request = { path: { agent_id: agentId }, query: { limit: MOST_LISTED }, signal };
      return (await api.get("/api/agents/{agent_id}/conversations", request)).conversations;
    },
    staleTime: 0,
    meta: {
      refreshOn: ({ type, status }: ServerEvent) => type === "conversation" || (type === "run" && status !== "running"),
    },
  });

/** The newest messages first, by pages. A run has at least one message, so as many runs are enough to explain them. */
export const historyQuery = (conversationId: string) =>
  infiniteQueryOptions({
    queryKey: ["history", conversationId],
    initialPageParam: { page: 1, before: undefined as string | undefined },
    async queryFn({ pageParam: { page, before }, signal }) {
      const path = { interaction_id: conversationId };
      const [{ interaction }, { runs }] = await Promise.all([
        api.get("/api/interactions/{interaction_id}", { path, query: { limit: PAGE, before }, signal }),
        api.get("/api/runs", { query: { context_id: conversationId, per_page: PAGE, page }, signal }),
      ]);
      return { interaction, runs };
    },
    getNextPageParam: ({ interaction: { earlier } }, pages) =>
      earlier ? { page: pages.length + 1, before: earlier } : undefined,
    staleTime: 0,
    gcTime: 0,
    meta: { refreshOn: ({ type, id }: ServerEvent) => type === "conversation" && id === conversationId },
  });

/** Events about runs name no conversation. This is cheap enough to read at each, to learn of a run begun elsewhere. */
export const newestRunQuery = (conversationId: string) =>
  queryOptions({
    queryKey: ["newest-run", conversationId],
    queryFn: async ({ signal }) =>
      (await api.get("/api/runs", { query: { context_id: conversationId, per_page: 1 }, signal })).runs[0] ?? null,
    gcTime: 0,
    meta: refreshOn("run"),
  });

export async function startConversation(agentId: string, action_name: string): Promise<string> {
  const request = { path: { agent_id: agentId }, body: { action_name } };
  return (await api.post("/api/agents/{agent_id}/conversations", request)).conversation.id;
}

/** After an edit. A run's own page holds its messages too. */
export const rereadMessages = (client: QueryClient) =>
  Promise.all(["history", "run", "conversations"].map((key) => client.invalidateQueries({ queryKey: [key] })));
