import { lazy, Suspense } from "react";
import { SECRET } from "@/ui/secret";
import { isInFlight, type Run } from "../detail/queries";

const LiveView = lazy(() => import("./live-view"));

export const isBrowsing = (run: Run | undefined): run is Run => Boolean(run?.session_id) && isInFlight(run?.status);

export function BrowserPane({ run }: { run: Run }) {
  return (
    // What a person types into the agent's browser must not reach the recording of the workbench.
    <section {...SECRET} aria-label="Live browser" className="flex max-h-[72dvh] min-h-0 shrink-0 flex-col border-b">
      <Suspense fallback={<div className="mt-9 mb-11 aspect-video bg-canvas" />}>
        <LiveView key={run.id} runId={run.id} />
      </Suspense>
    </section>
  );
}
