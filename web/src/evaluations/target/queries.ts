import { queryOptions, useMutation, useQueryClient } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";

export type Target = Schemas["AgentTarget"];
export type TargetTest = Schemas["TargetTest"];

const TARGET = "/api/agents/{agent_id}/target";
const OWN_ERROR = { showsOwnError: true };

export const targetQuery = (agent_id: string) =>
  queryOptions({
    queryKey: ["agents", agent_id, "target"],
    queryFn: async ({ signal }) => (await api.get(TARGET, { path: { agent_id }, signal })).target,
    meta: { refreshOn: (event) => event.type === "agent" && event.id === agent_id },
  });

function useTargetChange<Input = void>(agent_id: string, mutationFn: (input: Input) => Promise<unknown>) {
  const client = useQueryClient();
  const { queryKey } = targetQuery(agent_id);
  return useMutation({ mutationFn, onSuccess: () => client.invalidateQueries({ queryKey }), meta: OWN_ERROR });
}

export const useSaveTarget = (agent_id: string) =>
  useTargetChange(agent_id, (body: Schemas["NewTarget"]) => api.put(TARGET, { path: { agent_id }, body }));

export const useRemoveTarget = (agent_id: string) =>
  useTargetChange(agent_id, () => api.delete(TARGET, { path: { agent_id } }));

export const useTestTarget = (agent_id: string) =>
  useMutation({
    mutationFn: (prompt: string) =>
      api.post("/api/agents/{agent_id}/target/test", { path: { agent_id }, body: { prompt } }),
    meta: OWN_ERROR,
  });
