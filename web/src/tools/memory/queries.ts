import { keepPreviousData, queryOptions, useMutation, useQueryClient } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { refreshOn } from "@/api/live";

export type Memory = Schemas["MemoryEntry"];

const ALL = "/api/agents/{agent_id}/memories";
const ONE = "/api/agents/{agent_id}/memories/{memory_id}";

export const memoriesQuery = (agent_id: string, limit: number) =>
  queryOptions({
    queryKey: ["memories", agent_id, limit],
    queryFn: ({ signal }) => api.get(ALL, { path: { agent_id }, query: { limit }, signal }),
    placeholderData: keepPreviousData,
    meta: refreshOn("memory"),
  });

function useMemoryMutation<Given>(mutationFn: (given: Given) => Promise<unknown>) {
  const client = useQueryClient();
  return useMutation({
    mutationFn,
    onSuccess: () => client.invalidateQueries({ queryKey: ["memories"] }),
    meta: { showsOwnError: true },
  });
}

export const useSaveMemory = (agent_id: string, memory_id: string | undefined) =>
  useMemoryMutation((body: Schemas["NewMemory"]) =>
    memory_id ? api.patch(ONE, { path: { agent_id, memory_id }, body }) : api.post(ALL, { path: { agent_id }, body }),
  );

export const useDeleteMemory = (agent_id: string) =>
  useMemoryMutation((memory_id: string) => api.delete(ONE, { path: { agent_id, memory_id } }));
