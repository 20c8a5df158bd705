import { lazy, Suspense } from "react";
import { api } from "@/api/client";
import { SECRET } from "@/ui/secret";
import { isInFlight, type Run } from "../detail/queries";
import type { BrowserOwner } from "./access";

const LiveView = lazy(() => import("./live-view"));

export const isBrowsing = (run: Run | undefined): run is Run => Boolean(run?.session_id) && isInFlight(run?.status);

const ownerOf = (run_id: string): BrowserOwner => ({
  id: run_id,
  issue: (body) => api.post("/api/runs/{run_id}/browser-access", { path: { run_id }, body }),
  revoke: (access_id) => api.delete("/api/runs/{run_id}/browser-access/{access_id}", { path: { run_id, access_id } }),
  hasEnded: async () => !isInFlight((await api.get("/api/runs/{run_id}", { path: { run_id } })).run.status),
});

export function BrowserPane({ run }: { run: Run }) {
  return (
    // What a person types into the agent's browser must not reach the recording of the workbench.
    <section {...SECRET} aria-label="Live browser" className="flex max-h-[72dvh] min-h-0 shrink-0 flex-col border-b">
      <Suspense fallback={<div className="mt-9 mb-11 aspect-video bg-canvas" />}>
        <LiveView key={run.id} owner={ownerOf(run.id)} />
      </Suspense>
    </section>
  );
}
