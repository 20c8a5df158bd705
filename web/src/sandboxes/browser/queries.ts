import { queryOptions } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { refreshOn } from "@/api/live";
import type { BrowserOwner } from "@/runs/browser/access";
import { useSandboxMutation } from "../queries";

export type Browser = Schemas["SandboxBrowserRow"];
export type BrowserReply = Schemas["SandboxBrowserReply"];

const BROWSER = "/api/sandboxes/{sandbox_id}/browser";

export const browserQuery = (sandbox_id: string) =>
  queryOptions({
    queryKey: ["sandboxes", sandbox_id, "browser"],
    queryFn: ({ signal }) => api.get(BROWSER, { path: { sandbox_id }, signal }),
    meta: refreshOn("sandbox_browser"),
  });

export const useStartBrowser = (sandbox_id: string) =>
  useSandboxMutation((body: Schemas["NewSandboxBrowser"]) => api.post(BROWSER, { path: { sandbox_id }, body }));

export const useStopBrowser = (sandbox_id: string) =>
  useSandboxMutation<void, unknown>(() => api.delete(BROWSER, { path: { sandbox_id } }));

/** Each start is another browser, to which an earlier grant does not lead. */
export const ownerOf = (sandbox_id: string, { started_at }: Browser): BrowserOwner => ({
  id: `${sandbox_id} ${started_at}`,
  issue: (body) => api.post("/api/sandboxes/{sandbox_id}/browser-access", { path: { sandbox_id }, body }),
  revoke: (access_id) =>
    api.delete("/api/sandboxes/{sandbox_id}/browser-access/{access_id}", { path: { sandbox_id, access_id } }),
  hasEnded: async () => (await api.get(BROWSER, { path: { sandbox_id } })).browser?.status !== "running",
});
