import { queryOptions, useMutation, useQueryClient } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { refreshOn } from "@/api/live";

export type Project = Schemas["ProjectRow"];

export const projectQuery = (project_id: string) =>
  queryOptions({
    queryKey: ["projects", project_id, "record"],
    queryFn: async ({ signal }) =>
      (await api.get("/api/projects/{project_id}", { path: { project_id }, signal })).project,
    meta: refreshOn("project", "sandbox", "input_request"),
  });

export const projectsQuery = queryOptions({
  queryKey: ["projects", "list"],
  queryFn: async ({ signal }) => (await api.get("/api/projects", { signal })).projects,
  meta: refreshOn("project", "sandbox", "input_request"),
});

export const guideQuery = (project_id: string) =>
  queryOptions({
    queryKey: ["projects", project_id, "guide"],
    queryFn: ({ signal }) => api.get("/api/projects/{project_id}/guide", { path: { project_id }, signal }),
    staleTime: 0,
    meta: refreshOn("project", "sandbox", "exploration", "evaluation", "evaluation_run"),
  });

export const bootProject = ({ id }: Project, body: { confirm?: boolean; anew?: boolean }) =>
  api.post("/api/projects/{project_id}/boot", { path: { project_id: id }, body });

/** It settles once the pages show the change, without waiting for the event that announces it. */
export function useProjectMutation<Input, Reply>(mutationFn: (input: Input) => Promise<Reply>) {
  const client = useQueryClient();
  return useMutation({
    mutationFn,
    onSuccess: () => client.invalidateQueries({ queryKey: ["projects"] }),
    meta: { showsOwnError: true },
  });
}
