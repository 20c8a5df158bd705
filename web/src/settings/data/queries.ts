import { queryOptions, useMutation, useQueryClient } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { refreshOn } from "@/api/live";

export type Limits = Schemas["Retention"]["limits"];
export type Rules = Schemas["Redaction"]["rules"];

const live = { staleTime: 0, meta: refreshOn("data") };

export const spaceQuery = queryOptions({
  queryKey: ["data", "space"],
  queryFn: ({ signal }) => api.get("/api/data/space", { signal }),
  ...live,
});

export const retentionQuery = queryOptions({
  queryKey: ["data", "retention"],
  queryFn: ({ signal }) => api.get("/api/data/retention", { signal }),
  ...live,
});

export const redactionQuery = queryOptions({
  queryKey: ["data", "redaction"],
  queryFn: ({ signal }) => api.get("/api/data/redaction", { signal }),
  ...live,
});

export const erasuresQuery = queryOptions({
  queryKey: ["data", "erasures"],
  queryFn: ({ signal }) => api.get("/api/data/erasures", { signal }),
  ...live,
});

const meta = { showsOwnError: true };

function useChange<Given, Reply>(mutationFn: (given: Given) => Promise<Reply>, part: string) {
  const client = useQueryClient();
  return useMutation({ mutationFn, onSuccess: () => client.invalidateQueries({ queryKey: ["data", part] }), meta });
}

export const useSaveLimits = () => useChange((body: Limits) => api.put("/api/data/retention", { body }), "retention");

export const useSaveRules = () => useChange((body: Rules) => api.put("/api/data/redaction", { body }), "redaction");

export const useErase = () =>
  useChange((user: string) => api.post("/api/data/erasures", { body: { user } }), "erasures");

export const usePreviewLimits = () =>
  useMutation({ mutationFn: (body: Limits) => api.post("/api/data/retention/preview", { body }), meta });

export const usePreviewErasure = () =>
  useMutation({ mutationFn: (user: string) => api.post("/api/data/erasures/preview", { body: { user } }), meta });

export const useTryRules = () =>
  useMutation({
    mutationFn: (body: { text: string; rules: Rules }) => api.post("/api/data/redaction/try", { body }),
    meta,
  });
