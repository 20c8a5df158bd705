import clsx from "clsx";
import { TriangleAlert } from "lucide-react";
import { type ReactNode, useState } from "react";
import { mountUrl } from "@/api/mount";
import { plural } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { Button } from "@/ui/button";
import { PaneHeader } from "@/ui/page";
import { Segmented } from "@/ui/segmented";
import { hasBegun, hasEnded, type Recording, recordingAt } from "./choosing";
import { useFrame } from "./use-frame";

type Clock = { at: number; playing: boolean; speed: number };

const SOURCES = [
  { value: "either", label: "Auto" },
  { value: "agent", label: "Agent" },
  { value: "dashboard", label: "Workbench" },
] as const;

/** The recorded page at the moment `at`, in milliseconds since 1970. */
export function BrowserPane({ recordings, ...clock }: Clock & { recordings: Recording[] }) {
  const [source, setSource] = useState<(typeof SOURCES)[number]["value"]>("either");
  const chosen = recordings.filter((recording) => recording.source === source);
  const recording = recordingAt(chosen.length ? chosen : recordings, clock.at);
  if (!recording) return null;
  return (
    <Screen recording={recording} clock={clock}>
      {recordings.some((other) => other.source !== recording.source) && (
        <Segmented label="Recording to show" value={source} options={SOURCES} onChange={setSource} />
      )}
    </Screen>
  );
}

function Screen({ recording, clock, children }: { recording: Recording; clock: Clock; children: ReactNode }) {
  const { onLoad, refused, shown, progress, retry } = useFrame(recording, clock);
  const hasPage = typeof shown?.url === "string";
  const early = !hasBegun(recording, clock.at);
  const waiting = !progress.complete && !progress.error && (!hasPage || progress.through < clock.at);

  function cover(): string | undefined {
    if (refused)
      return "The player could not be loaded. A host that forbids framing must allow it for /session_player.";
    if (waiting || !shown) return "Loading the recording…";
    if (!hasPage) return progress.error ? undefined : "This recording holds no picture of the page.";
    return early ? "Nothing was recorded yet at this moment." : undefined;
  }
  const covered = cover();

  return (
    <section aria-label="Browser replay" className="flex h-full min-h-64 min-w-0 flex-1 flex-col">
      <PaneHeader title={recording.source === "agent" ? "Browser" : "Workbench"}>
        <span title={shown?.url ?? undefined} className="min-w-0 flex-1 truncate font-mono text-xs">
          {shown?.url}
        </span>
        {shown?.seeking && <Badge>Seeking</Badge>}
        {hasPage && hasEnded(recording, clock.at) && <Badge>Last picture</Badge>}
        {children}
      </PaneHeader>
      {(progress.damaged || shown?.damaged) && (
        <Warning>Part of this recording is damaged. It plays what can be read.</Warning>
      )}
      <CutOff recording={recording} />
      {progress.error && (
        <Warning action={<Button onClick={retry}>Try again</Button>}>
          The recording could not be loaded to its end. {progress.error.message}
        </Warning>
      )}
      <div aria-busy={waiting || shown?.seeking} className="relative min-h-0 flex-1 bg-canvas">
        {/* Inert, or a recorded dialog would take the keyboard from the player. */}
        <iframe
          title="Browser replay"
          src={mountUrl("session_player").href}
          sandbox="allow-scripts allow-same-origin"
          inert
          onLoad={onLoad}
          className={clsx("absolute inset-0 size-full scheme-light", covered && "opacity-30")}
        />
        {covered && (
          <p role="status" className="absolute inset-0 grid place-items-center p-4">
            <span className="rounded-md border bg-surface px-3 py-1.5 text-center text-sm text-soft">{covered}</span>
          </p>
        )}
      </div>
    </section>
  );
}

function CutOff({ recording: { status, dropped_event_count: dropped } }: { recording: Recording }) {
  if (!dropped && status !== "failed") return null;
  const cause = dropped
    ? `it reached a size limit, and lacks at least ${plural(dropped, "event")}`
    : "it ended in a failure";
  return <Warning>This recording is cut off: {cause}. It plays as far as it goes.</Warning>;
}

function Warning({ action, children }: { action?: ReactNode; children: ReactNode }) {
  return (
    <div role="status" className="flex shrink-0 items-center gap-2 border-b bg-warning-wash px-4 py-1.5 text-sm">
      <TriangleAlert className="text-warning" />
      <p className="min-w-0 flex-1 wrap-anywhere">{children}</p>
      {action}
    </div>
  );
}
