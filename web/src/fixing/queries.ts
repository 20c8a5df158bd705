import { queryOptions } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { refreshOn } from "@/api/live";
import { inWords } from "@/evaluations/parts/format";
import type { RunPath } from "@/evaluations/suite/queries";
import { useSandboxMutation } from "@/sandboxes/queries";

export type Fix = Schemas["FixRow"];
export type FixList = Schemas["FixList"];
export type Item = Schemas["FixItem"];
export type Proof = Schemas["Proof"];

export const titleOf = ({ kind, fault }: Item): string =>
  kind === "instruction" || !fault ? "instruction change" : inWords(fault);

/** Newest first. An item that is narrowed to one model has the attempts that took that model in. */
export const attemptsAt = (fixes: Fix[], item: Item): Fix[] =>
  fixes.filter(
    ({ fix_item: own }) =>
      own.kind === item.kind &&
      own.fault === item.fault &&
      own.quote === item.quote &&
      own.models.some((label) => item.models.includes(label)),
  );

export const isBusy = ({ status }: Fix): boolean =>
  status === "implementing" || status === "verifying" || status === "running_suite";

export const fixesQuery = (path: RunPath) =>
  queryOptions({
    queryKey: ["sandboxes", "fixes", path.run_id],
    queryFn: ({ signal }) => api.get("/api/evaluations/{evaluation_id}/runs/{run_id}/fixes", { path, signal }),
    meta: refreshOn("fix", "sandbox", "evaluation", "evaluation_run", "provider_keys"),
  });

export const linkQuery = (evaluation_id: string) =>
  queryOptions({
    queryKey: ["sandboxes", "link", evaluation_id],
    queryFn: async ({ signal }) =>
      (await api.get("/api/evaluations/{evaluation_id}/repository", { path: { evaluation_id }, signal })).link,
    meta: refreshOn("fix", "evaluation"),
  });

export const useLink = (evaluation_id: string) =>
  useSandboxMutation(async (body: Schemas["LinkedRepository"] | null) => {
    const path = { evaluation_id };
    if (body) await api.put("/api/evaluations/{evaluation_id}/repository", { path, body });
    else await api.delete("/api/evaluations/{evaluation_id}/repository", { path });
  });

export const useVerify = (fix: Fix) =>
  useSandboxMutation((body: Partial<Schemas["Verification"]>) =>
    api.post("/api/sandboxes/{sandbox_id}/code_sessions/{code_session_id}/verify", {
      path: { sandbox_id: fix.sandbox.id, code_session_id: fix.code_session.id },
      body,
    }),
  );
