import { queryOptions, useMutation, useQueryClient } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { refreshOn, type ServerEvent } from "@/api/live";
import { useSandboxMutation } from "../queries";

export type CodeSession = Schemas["CodeSessionDetail"];
export type CodeSessionRow = Schemas["CodeSessionRow"];
export type RunnerState = Schemas["RunnerState"];
export type Runner = RunnerState["runner"];
export type Login = Schemas["LoginState"];

export const RUNNER_LABELS: Record<Runner, string> = { claude_code: "Claude Code", codex: "Codex" };
const [SESSION_POLL_MS, LOGIN_POLL_MS] = [1500, 600];

export const isSigningIn = (login?: Login): boolean =>
  Boolean(login?.owned_by_you && ["starting", "awaiting_code", "verifying"].includes(login.status));

/** How Claude Code authenticates on this console, and what the backend can run. */
export const codeFactsQuery = queryOptions({
  queryKey: ["sandboxes", "code"],
  queryFn: ({ signal }) => api.get("/api/sandboxes", { query: { per_page: 1 }, signal }),
  meta: refreshOn("sandbox", "provider_keys"),
});

export const codingKeysQuery = queryOptions({
  queryKey: ["providers", "coding"],
  queryFn: async ({ signal }) =>
    (await api.get("/api/provider_keys", { signal })).provider_keys.filter(({ kind }) => kind === "connection"),
  meta: refreshOn("provider_keys"),
});

export const codeSessionsQuery = (sandbox_id: string) =>
  queryOptions({
    queryKey: ["sandboxes", sandbox_id, "code_sessions"],
    queryFn: ({ signal }) => api.get("/api/sandboxes/{sandbox_id}/code_sessions", { path: { sandbox_id }, signal }),
    meta: refreshOn("code_session", "sandbox", "provider_keys"),
  });

/** Each read asks only for the events that are new. */
export const codeSessionQuery = (sandbox_id: string, code_session_id: string) =>
  queryOptions({
    queryKey: ["sandboxes", sandbox_id, "code_sessions", code_session_id],
    queryFn: async ({ client, queryKey, signal }): Promise<CodeSession> => {
      const known = client.getQueryData<CodeSession>(queryKey);
      const { code_session: read } = await api.get("/api/sandboxes/{sandbox_id}/code_sessions/{code_session_id}", {
        path: { sandbox_id, code_session_id },
        query: { after: known?.event_count },
        signal,
      });
      return { ...read, events: [], transcript: [...(known?.transcript ?? []), ...read.transcript] };
    },
    refetchInterval: ({ state }) => (state.data?.diff_pending ? SESSION_POLL_MS : false),
    meta: { refreshOn: ({ type, id }: ServerEvent) => type === "code_session" && id === code_session_id },
  });

export const loginQuery = (sandbox_id: string) =>
  queryOptions({
    queryKey: ["sandboxes", sandbox_id, "claude_login"],
    queryFn: async ({ signal }) =>
      (await api.get("/api/sandboxes/{sandbox_id}/claude_login", { path: { sandbox_id }, signal })).login,
    refetchInterval: ({ state }) => isSigningIn(state.data) && LOGIN_POLL_MS,
    meta: refreshOn("sandbox"),
  });

export const useStartCodeSession = (sandbox_id: string) =>
  useSandboxMutation(async (body: Schemas["NewSession"]) => {
    const reply = await api.post("/api/sandboxes/{sandbox_id}/code_sessions", { path: { sandbox_id }, body });
    return reply.code_session;
  });

export const useCancelCodeSession = (sandbox_id: string, code_session_id: string) =>
  useSandboxMutation<void, unknown>(() =>
    api.post("/api/sandboxes/{sandbox_id}/code_sessions/{code_session_id}/cancel", {
      path: { sandbox_id, code_session_id },
    }),
  );

export const useStartLogin = (sandbox_id: string) =>
  useSandboxMutation<void, unknown>(() =>
    api.post("/api/sandboxes/{sandbox_id}/claude_login", { path: { sandbox_id } }),
  );

export const useEndLogin = (sandbox_id: string) =>
  useSandboxMutation<void, unknown>(() =>
    api.delete("/api/sandboxes/{sandbox_id}/claude_login", { path: { sandbox_id } }),
  );

export function useSubmitLoginCode(sandbox_id: string) {
  const client = useQueryClient();
  return useMutation({
    mutationFn: (claude_login_code: string) =>
      api.post("/api/sandboxes/{sandbox_id}/claude_login/code", { path: { sandbox_id }, body: { claude_login_code } }),
    onSettled: () => client.invalidateQueries({ queryKey: ["sandboxes"] }),
    // A mutation keeps what it sent, and the code must not outlive its form.
    gcTime: 0,
    meta: { showsOwnError: true },
  });
}
