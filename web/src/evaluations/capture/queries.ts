import { keepPreviousData, queryOptions, useMutation, useQueryClient } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";

export type Source = { trace_id: string } | { message_id: string };
export type Draft = Schemas["ScenarioDraft"];
export type Captured = Schemas["Captured"];

const OF_TRACE = "/api/traces/{trace_id}/scenario";
const OF_MESSAGE = "/api/messages/{message_id}/scenario";

export const draftQuery = (path: Source, agent_id: string | undefined) =>
  queryOptions({
    queryKey: ["scenario draft", path, agent_id],
    queryFn({ signal }) {
      const request = { query: { agent_id }, signal };
      return "trace_id" in path ? api.get(OF_TRACE, { path, ...request }) : api.get(OF_MESSAGE, { path, ...request });
    },
    placeholderData: keepPreviousData,
    // The form starts from it once, so it must not be one from before a note was added.
    gcTime: 0,
  });

export function useCapture(path: Source) {
  const client = useQueryClient();
  return useMutation({
    mutationFn: (body: Schemas["Capture"]) =>
      "trace_id" in path ? api.post(OF_TRACE, { path, body }) : api.post(OF_MESSAGE, { path, body }),
    onSuccess: () => void client.invalidateQueries({ queryKey: ["evaluations"] }),
    meta: { showsOwnError: true },
  });
}
