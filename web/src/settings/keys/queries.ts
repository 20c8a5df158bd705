import { queryOptions, useMutation, useQueryClient } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import type { Action } from "@/api/console";
import { refreshOn } from "@/api/live";

export type ApiKey = Schemas["ApiKeySummary"];

export const MANAGE_KEYS: Action = "manage_api_keys";

export const keysQuery = queryOptions({
  queryKey: ["api-keys"],
  queryFn: async ({ signal }) => (await api.get("/api/api_keys", { signal })).api_keys,
  meta: refreshOn("api_keys"),
});

export function useCreateKey() {
  const client = useQueryClient();
  return useMutation({
    mutationFn: async (body: Schemas["NewApiKey"]) => (await api.post("/api/api_keys", { body })).api_key,
    onSuccess: () => client.invalidateQueries(keysQuery),
    // The token is shown once, so it is not kept after its view has gone.
    gcTime: 0,
    meta: { showsOwnError: true },
  });
}

export function useRevokeKey() {
  const client = useQueryClient();
  return useMutation({
    mutationFn: (key: ApiKey) => api.delete("/api/api_keys/{id}", { path: { id: key.id } }),
    onSuccess: () => client.invalidateQueries(keysQuery),
    meta: { showsOwnError: true },
  });
}
