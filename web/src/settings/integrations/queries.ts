import { queryOptions, useMutation, useQueryClient } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";

export type Installation = Schemas["InstallationView"];
export type Repository = Schemas["ListedRepository"];

export const installationsQuery = queryOptions({
  queryKey: ["github", "installations"],
  queryFn: ({ signal }) => api.get("/api/github_installations", { signal }),
});

export const connectionQuery = queryOptions({
  queryKey: ["github", "connection"],
  queryFn: ({ signal }) => api.get("/api/github_connection", { signal }),
});

export const repositoriesQuery = queryOptions({
  queryKey: ["github", "repositories"],
  queryFn: ({ signal }) => api.get("/api/repositories", { signal }),
});

/** Here and below, no installation means the OAuth connection. Each read spends some of GitHub's rate limit. */
export const listingQuery = (installation_id?: string) =>
  queryOptions({
    queryKey: ["github-listing", installation_id],
    queryFn: ({ signal }) =>
      installation_id
        ? api.get("/api/github_installations/{installation_id}/repositories", { path: { installation_id }, signal })
        : api.get("/api/github_connection/repositories", { signal }),
    gcTime: 0,
    retry: false,
    refetchOnWindowFocus: false,
  });

function useGitHubMutation<Input, Reply>(mutationFn: (input: Input) => Promise<Reply>, showsOwnError = true) {
  const client = useQueryClient();
  return useMutation({
    mutationFn,
    onSettled: () => client.invalidateQueries({ queryKey: ["github"] }),
    meta: { showsOwnError },
  });
}

export const useChoose = (installation_id?: string) =>
  useGitHubMutation(async (repositories: string[]) => {
    const body = { repositories };
    const reply = await (installation_id
      ? api.patch("/api/github_installations/{installation_id}", { path: { installation_id }, body })
      : api.patch("/api/github_connection", { body }));
    return reply.ignored ?? [];
  });

export const useUnlink = (installation_id?: string) =>
  useGitHubMutation((_: undefined) =>
    installation_id
      ? api.delete("/api/github_installations/{installation_id}", { path: { installation_id } })
      : api.delete("/api/github_connection", {}),
  );

export const useCheck = () =>
  useGitHubMutation(
    (installation_id: string) =>
      api.post("/api/github_installations/{installation_id}/check", { path: { installation_id } }),
    false,
  );

/** GitHub takes a manifest only as a form that the browser posts. */
export const useCreateApp = () =>
  useMutation({
    mutationFn: (organization: string) => api.post("/api/github_app_manifest", { body: { organization } }),
    onSuccess({ url, manifest }) {
      const form = Object.assign(document.createElement("form"), { method: "post", action: url, hidden: true });
      form.append(Object.assign(document.createElement("input"), { name: "manifest", value: manifest }));
      document.body.appendChild(form).submit();
    },
    meta: { showsOwnError: true },
  });
