import { queryOptions } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { refreshOn } from "@/api/live";
import { useProjectMutation } from "../queries";

export type SignIn = Schemas["SignInRow"];

const SIGN_IN = "/api/projects/{project_id}/sign_in";

export const signInQuery = (project_id: string) =>
  queryOptions({
    queryKey: ["projects", project_id, "sign-in"],
    queryFn: ({ signal }) => api.get(SIGN_IN, { path: { project_id }, signal }),
    meta: refreshOn("project"),
  });

export const useSetAccount = (project_id: string) =>
  useProjectMutation((body: Schemas["Account"]) => api.put(SIGN_IN, { path: { project_id }, body }));

export const useCheckAccount = (project_id: string) =>
  useProjectMutation<void, Schemas["SignInOutcome"]>(() => api.post(`${SIGN_IN}/check`, { path: { project_id } }));

export const useSaveBrowser = (project_id: string) =>
  useProjectMutation<void, unknown>(() => api.post(`${SIGN_IN}/save_browser`, { path: { project_id } }));

export const useRemoveSignIn = (project_id: string) =>
  useProjectMutation<void, unknown>(() => api.delete(SIGN_IN, { path: { project_id } }));

export const useStartWalk = (project_id: string) =>
  useProjectMutation((budget: Schemas["Budget"]) =>
    api.post("/api/projects/{project_id}/explorations", { path: { project_id }, body: { budget } }),
  );
