import { keepPreviousData, queryOptions, useQuery } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { refreshOn } from "@/api/live";
import { useSettled } from "@/lib/settled";

export type Preview = Schemas["SuitePreview"];

/** What the server reads in a text. `reading` is true while the answer is about an earlier one. */
export function useSuitePreview(text: string, productionOnly: boolean) {
  const scenarios_text = useSettled(text);
  const body = { scenarios_text, include_production_only: productionOnly };
  const { data, error, isFetching } = useQuery({
    queryKey: ["suite-preview", body],
    queryFn: ({ signal }) => api.post("/api/evaluations/preview", { body, signal }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return { preview: data, error, reading: isFetching || scenarios_text !== text };
}

/** Whose credentials an agent's replays and their judge would use. */
export const credentialsQuery = (agent_id: string) =>
  queryOptions({
    queryKey: ["providers", "evaluations", agent_id],
    queryFn: ({ signal }) => api.get("/api/evaluations", { query: { agent_id, limit: 1 }, signal }),
    meta: refreshOn("provider_keys"),
  });

export const candidatesQuery = (provider: string, default_provider: string) =>
  queryOptions({
    queryKey: ["providers", "models", provider, default_provider],
    queryFn: ({ signal }) => api.get("/api/provider_models", { query: { provider, default_provider }, signal }),
    staleTime: 30_000,
    meta: refreshOn("provider_keys"),
  });

export const recordedModelsQuery = (agent_id: string) =>
  queryOptions({
    queryKey: ["agents", agent_id, "recorded-models"],
    queryFn: async ({ signal }) =>
      (await api.get("/api/agents/{agent_id}/recorded_models", { path: { agent_id }, signal })).models,
  });
