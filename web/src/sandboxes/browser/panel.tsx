import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Film, Square } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { useCan } from "@/api/console";
import { plural } from "@/lib/format";
import { formatDayMinute } from "@/lib/time";
import { Button, buttonStyle } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { ConfirmDialog } from "@/ui/dialog";
import { ServerMessage } from "@/ui/server-message";
import { Loaded, Progress } from "@/ui/states";
import { Time } from "@/ui/time";
import type { Sandbox } from "../queries";
import { type Browser, browserQuery, ownerOf, useStopBrowser } from "./queries";
import { StartBrowser } from "./start";

const LiveView = lazy(() => import("@/runs/browser/live-view"));

export function SandboxBrowser({ sandbox }: { sandbox: Sandbox }) {
  return (
    <Loaded query={useQuery(browserQuery(sandbox.id))}>
      {({ browser, ...offer }) => {
        if (browser?.status === "running") return <Running sandbox={sandbox} browser={browser} />;
        const isStarting = browser?.status === "starting";
        return (
          <>
            {isStarting && <Progress label="Starting the browser" done={0} />}
            {browser && !isStarting && <Ended browser={browser} />}
            <StartBrowser sandbox={sandbox} offer={offer} isStarting={isStarting} />
          </>
        );
      }}
    </Loaded>
  );
}

function Running({ sandbox, browser }: { sandbox: Sandbox; browser: Browser }) {
  const [isAsking, setAsking] = useState(false);
  const [stop, may] = [useStopBrowser(sandbox.id), useCan("run_commands")];
  const groups = new Intl.ListFormat("en").format(browser.capabilities);
  return (
    <div className="flex max-h-full min-h-80 flex-col gap-3">
      <div className="flex flex-wrap items-center gap-2">
        <p className="flex-1 basis-64 text-sm text-muted">
          Runs against this sandbox can drive it{groups && `, also with the ${groups} tools`}. It stops by{" "}
          <Time at={browser.stops_at} format={formatDayMinute} />.
        </p>
        <RecordingLink browser={browser} />
        {may && (
          <Button icon={Square} onClick={() => setAsking(true)}>
            Stop browser
          </Button>
        )}
      </div>
      <section aria-label="Live browser" className="flex min-h-0 flex-col overflow-hidden rounded-lg border">
        <Suspense fallback={<div className="mt-9 mb-11 aspect-video bg-canvas" />}>
          <LiveView key={browser.started_at} owner={ownerOf(sandbox.id, browser)} />
        </Suspense>
      </section>
      {isAsking && (
        <ConfirmDialog
          title="Stop the browser?"
          description="Its tabs and sign-ins go, and a run that uses it fails. Its recording stays."
          action="Stop browser"
          state={stop}
          onConfirm={() => stop.mutate()}
          onClose={() => setAsking(false)}
        />
      )}
    </div>
  );
}

function Ended({ browser }: { browser: Browser }) {
  const { status, minutes, error_message } = browser;
  const after = minutes ? ` after ${plural(minutes, "minute")}` : "";
  return (
    <Callout tone={status === "failed" ? "danger" : "neutral"} title={`The last browser ${status}${after}`}>
      {error_message && (
        <p>
          <ServerMessage text={error_message} />
        </p>
      )}
      <RecordingLink browser={browser} />
    </Callout>
  );
}

function RecordingLink({ browser }: { browser: Browser }) {
  if (!browser.recording_id) return null;
  return (
    <Link to="/replay/$id" params={{ id: browser.recording_id }} className={buttonStyle()}>
      <Film />
      Play recording
    </Link>
  );
}
