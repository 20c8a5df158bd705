import { queryOptions } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { refreshOn } from "@/api/live";

export type Secret = Schemas["SecretRow"];

export const secretsQuery = (project_id: string) =>
  queryOptions({
    queryKey: ["projects", project_id, "secrets"],
    queryFn: async ({ signal }) =>
      (await api.get("/api/projects/{project_id}/secrets", { path: { project_id }, signal })).secrets,
    staleTime: 0,
    meta: refreshOn("project"),
  });
