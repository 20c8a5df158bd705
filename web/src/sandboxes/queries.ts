import { infiniteQueryOptions, queryOptions, useMutation, useQueryClient } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { refreshOn } from "@/api/live";

export type Sandbox = Schemas["SandboxRow"];
export type BootStep = Schemas["BootStep"];

export const BOOT_POLL_MS = 700;
/** No event tells of a server's log, or that the server has died. */
export const READY_POLL_MS = 2000;

export const isBooting = ({ status }: Sandbox): boolean => status === "pending" || status === "provisioning";

/** A folder goes by its last part, and the ref is the branch once that is known. */
export function sandboxName(sandbox: Pick<Sandbox, "repository" | "repository_ref"> & { branch?: string | null }) {
  const ref = sandbox.repository_ref ?? sandbox.branch;
  return repositoryName(sandbox.repository) + (ref ? `@${ref}` : "");
}

export const repositoryName = (repository: string): string =>
  repository.startsWith("/") ? repository.slice(repository.lastIndexOf("/") + 1) : repository;

export const sandboxesQuery = infiniteQueryOptions({
  queryKey: ["sandboxes", "list"],
  queryFn: ({ signal, pageParam }) => api.get("/api/sandboxes", { query: { before: pageParam }, signal }),
  initialPageParam: undefined as string | undefined,
  getNextPageParam: (page) => page.next_before,
  meta: refreshOn("sandbox"),
});

export const readySandboxesQuery = queryOptions({
  queryKey: ["sandboxes", "ready"],
  queryFn: ({ signal }) => api.get("/api/sandboxes", { query: { status: "ready" }, signal }),
  staleTime: 0, // No event tells that an app has stopped.
  meta: refreshOn("sandbox"),
});

export const sandboxQuery = (sandbox_id: string) =>
  queryOptions({
    queryKey: ["sandboxes", sandbox_id, "record"],
    queryFn: async ({ signal }) =>
      (await api.get("/api/sandboxes/{sandbox_id}", { path: { sandbox_id }, signal })).sandbox,
    meta: refreshOn("sandbox"),
  });

export const bootQuery = (sandbox: Sandbox) =>
  queryOptions({
    queryKey: ["sandboxes", sandbox.id, "boot"],
    queryFn: ({ signal }) => api.get("/api/sandboxes/{sandbox_id}/boot", { path: { sandbox_id: sandbox.id }, signal }),
    refetchInterval: isBooting(sandbox) ? BOOT_POLL_MS : sandbox.status === "ready" && READY_POLL_MS,
    meta: refreshOn("sandbox"),
  });

/** It settles once the pages show the change, without waiting for the event that announces it. */
export function useSandboxMutation<Input, Reply>(mutationFn: (input: Input) => Promise<Reply>) {
  const client = useQueryClient();
  return useMutation({
    mutationFn,
    onSuccess: () => client.invalidateQueries({ queryKey: ["sandboxes"] }),
    meta: { showsOwnError: true },
  });
}

export const useStartSandbox = () =>
  useSandboxMutation(async (body: Schemas["NewSandbox"]) => (await api.post("/api/sandboxes", { body })).sandbox);

export const useStopSandbox = (sandbox_id: string) =>
  useSandboxMutation<void, unknown>(() => api.delete("/api/sandboxes/{sandbox_id}", { path: { sandbox_id } }));

export const useResumeBoot = (sandbox_id: string) =>
  useSandboxMutation((from: string | null) =>
    api.post("/api/sandboxes/{sandbox_id}/resume_boot", { path: { sandbox_id }, body: { from } }),
  );

export const useRestartApp = (sandbox_id: string) =>
  useSandboxMutation<void, unknown>(() => api.post("/api/sandboxes/{sandbox_id}/restart", { path: { sandbox_id } }));
