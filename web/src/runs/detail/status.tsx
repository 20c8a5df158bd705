import { Ban, CircleCheck, CircleDashed, CirclePause, CircleX } from "lucide-react";
import { Badge, Dot } from "@/ui/badge";
import { isPaused, type Run } from "./queries";

const STATUSES = {
  pending: { icon: CircleDashed, tone: "neutral", label: "Queued" },
  running: { icon: CircleDashed, tone: "accent", label: "Running" },
  awaiting_input: { icon: CirclePause, tone: "warning", label: "Waiting for input" },
  paused: { icon: CirclePause, tone: "warning", label: "Paused" },
  complete: { icon: CircleCheck, tone: "success", label: "Complete" },
  failed: { icon: CircleX, tone: "danger", label: "Failed" },
  cancelled: { icon: Ban, tone: "neutral", label: "Cancelled" },
} as const;

export function RunBadge({ run }: { run: Pick<Run, "status"> & Partial<Pick<Run, "intervention">> }) {
  const { icon, tone, label } = STATUSES[isPaused(run) ? "paused" : run.status];
  return (
    <Badge icon={icon} tone={tone}>
      {label}
    </Badge>
  );
}

/** Marks a call that is under way. */
export function Running() {
  return (
    <span className="flex items-center gap-1.5 text-accent">
      <Dot tone="accent" pulse />
      running
    </span>
  );
}
