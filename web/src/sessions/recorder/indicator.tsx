import { CircleSlash } from "lucide-react";
import { useLayoutEffect, useState } from "react";
import { ApiError, api } from "@/api/client";
import { useCan, useConsole } from "@/api/console";
import { Badge, Dot } from "@/ui/badge";

const WHAT_IS_KEPT = "This page is recorded for the conversation’s replay. Fields are masked, and secrets left out.";

/** Records the page as one visit to a conversation for as long as it is shown, and says so. */
export function WorkbenchRecording({ conversationId }: { conversationId: string }) {
  const allowed = useCan("run_agents");
  const { capture_dashboard_sessions } = useConsole();
  return allowed && capture_dashboard_sessions && <Visit key={conversationId} conversationId={conversationId} />;
}

function Visit({ conversationId }: { conversationId: string }) {
  const limits = useConsole().recording_limits;
  const [begun, setBegun] = useState(false);
  const [stoppedBy, setStoppedBy] = useState<string>();

  // A layout effect ends before rrweb hears of the next view, of which nothing may be recorded.
  useLayoutEffect(() => {
    let left = false;
    let stop: (() => void) | undefined;
    async function begin() {
      const { recordPage } = await import("./recorder");
      if (left) return;
      const { recording } = await api.post("/api/session_recordings", { body: { agent_context_id: conversationId } });
      if (left) return;
      stop = recordPage({ recordingId: recording.id, limits, onStopped });
      setBegun(true);
    }
    function onStopped(error: Error) {
      // The server ends a visit that has long been silent, and this one has come back to life.
      if (error instanceof ApiError && error.body.code === "recording_ended") begin().catch(onStopped);
      else setStoppedBy(error.message);
    }
    begin().catch(onStopped);
    return () => {
      left = true;
      stop?.();
    };
  }, [conversationId, limits]);

  if (stoppedBy !== undefined) {
    return (
      <Badge tone="warning" icon={CircleSlash} title={stoppedBy}>
        Recording stopped
      </Badge>
    );
  }
  return (
    begun && (
      <span title={WHAT_IS_KEPT} className="flex shrink-0 items-center gap-1.5 text-sm text-muted">
        <Dot tone="danger" />
        Recording
      </span>
    )
  );
}
