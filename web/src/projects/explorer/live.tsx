import { useQuery } from "@tanstack/react-query";
import { lazy, Suspense } from "react";
import { browserQuery, ownerOf } from "@/sandboxes/browser/queries";
import { projectQuery } from "../queries";

const LiveView = lazy(() => import("@/runs/browser/live-view"));

/** The project's browser, to watch a walk and to take over from it. It shows nothing while none runs. */
export function LiveWalk({ projectId }: { projectId: string }) {
  const sandbox = useQuery(projectQuery(projectId)).data?.sandbox;
  return sandbox ? <LiveBrowser sandboxId={sandbox.id} /> : null;
}

export function LiveBrowser({ sandboxId }: { sandboxId: string }) {
  const browser = useQuery(browserQuery(sandboxId)).data?.browser;
  if (browser?.status !== "running") return null;
  return (
    <section aria-label="Live browser" className="flex min-h-0 flex-col overflow-hidden rounded-lg border">
      <Suspense fallback={<div className="mt-9 mb-11 aspect-video bg-canvas" />}>
        <LiveView key={browser.started_at} owner={ownerOf(sandboxId, browser)} />
      </Suspense>
    </section>
  );
}
