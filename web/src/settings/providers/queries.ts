import { queryOptions, useMutation, useQueryClient } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { refreshOn } from "@/api/live";

export type Provider = Schemas["ProviderKeyRow"];
export type Scope = Provider["scope"];
type NewKey = Schemas["NewProviderKey"];

export const isUsable = (provider: Provider): boolean => provider.effective_source !== "none";

export const providersQuery = (scope: Scope = "organization") =>
  queryOptions({
    queryKey: ["providers", "keys", scope],
    queryFn: async ({ signal }) => {
      const list = await api.get("/api/provider_keys", { query: { scope }, signal });
      // A coding agent's key is listed too, and no agent can run on it.
      return { ...list, provider_keys: list.provider_keys.filter(({ kind }) => kind !== "connection") };
    },
    meta: refreshOn("provider_keys"),
  });

export const modelsQuery = (provider: string) =>
  queryOptions({
    queryKey: ["providers", "models", provider],
    queryFn: ({ signal }) => api.get("/api/provider_models", { query: { provider }, signal }),
    staleTime: 30_000,
    meta: refreshOn("provider_keys"),
  });

// A mutation keeps what it sent, and a key must not outlive its form.
const FORGETFUL = { gcTime: 0, meta: { showsOwnError: true } };

export function useSaveKey() {
  const client = useQueryClient();
  return useMutation({
    mutationFn: (body: NewKey) => api.post("/api/provider_keys", { body }),
    onSuccess: () => void client.invalidateQueries({ queryKey: ["providers"] }),
    ...FORGETFUL,
  });
}

export const useTestConnection = () =>
  useMutation({ mutationFn: (body: NewKey) => api.post("/api/provider_keys/test", { body }), ...FORGETFUL });

export function useRemoveKey() {
  const client = useQueryClient();
  return useMutation({
    mutationFn: ({ provider, scope }: Provider) =>
      api.delete("/api/provider_keys/{provider}", { path: { provider }, query: { scope } }),
    onSuccess: () => void client.invalidateQueries({ queryKey: ["providers"] }),
    meta: { showsOwnError: true },
  });
}
