import { queryOptions } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";

export type Preflight = Schemas["PreflightReport"];
export type Variable = Schemas["ExpectedVariable"];
export type Picked = { repository: string; ref?: string };

export const checklistQuery = queryOptions({
  queryKey: ["picking", "checklist"],
  queryFn: ({ signal }) => api.get("/api/projects/capabilities", { signal }),
  refetchOnWindowFocus: true,
});

export const preflightQuery = (query: Picked) =>
  queryOptions({
    queryKey: ["picking", "preflight", query],
    queryFn: async ({ signal }) => (await api.get("/api/projects/preflight", { query, signal })).preflight,
    retry: false,
  });

export const variablesQuery = (query: Picked) =>
  queryOptions({
    queryKey: ["picking", "variables", query],
    queryFn: ({ signal }) => api.get("/api/projects/discover_secrets", { query, signal }),
    retry: false,
  });
