import { queryOptions } from "@tanstack/react-query";
import { api } from "@/api/client";
import { changeEvaluation } from "@/evaluations/queries";
import type { Launcher } from "@/evaluations/start/launcher";
import { type Project, useProjectMutation } from "../queries";

const pathOf = ({ id }: Project) => ({ project_id: id });

export const isServing = ({ sandbox }: Project): boolean => sandbox?.status === "ready" && !sandbox.app_has_stopped;

export const syncedAgentsQuery = (project: Project) =>
  queryOptions({
    queryKey: ["synced-agents", project.sandbox?.id],
    queryFn: async ({ signal }) =>
      (await api.get("/api/projects/{project_id}/synced_agents", { path: pathOf(project), signal })).synced_agents,
    enabled: isServing(project),
    staleTime: 0,
  });

export const useChooseTarget = (project: Project) =>
  useProjectMutation((synced_agent: string | null) =>
    api.patch("/api/projects/{project_id}/target", { path: pathOf(project), body: { synced_agent } }),
  );

export const useOpenEvaluation = (project: Project) =>
  useProjectMutation<void, unknown>(() => api.post("/api/projects/{project_id}/evaluation", { path: pathOf(project) }));

export function projectLauncher(project: Project, evaluationId: string): Launcher {
  const path = pathOf(project);
  return {
    key: project.id,
    boots: true,
    estimate: (body, signal) => api.post("/api/projects/{project_id}/estimate", { path, body, signal }),
    keep: (changes) => changeEvaluation(evaluationId, changes),
    start: (selection, confirm) =>
      api.post("/api/projects/{project_id}/run_evaluation", { path, body: { ...selection, confirm } }),
  };
}
