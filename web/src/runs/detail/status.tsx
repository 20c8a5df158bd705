import { Ban, CircleCheck, CircleDashed, CirclePause, CircleX } from "lucide-react";
import { Badge } from "@/ui/badge";
import type { RunStatus } from "./queries";

const STATUSES = {
  pending: { icon: CircleDashed, tone: "neutral", label: "Queued" },
  running: { icon: CircleDashed, tone: "accent", label: "Running" },
  awaiting_input: { icon: CirclePause, tone: "warning", label: "Waiting for input" },
  complete: { icon: CircleCheck, tone: "success", label: "Complete" },
  failed: { icon: CircleX, tone: "danger", label: "Failed" },
  cancelled: { icon: Ban, tone: "neutral", label: "Cancelled" },
} as const;

export function RunBadge({ status }: { status: RunStatus }) {
  const { icon, tone, label } = STATUSES[status];
  return (
    <Badge icon={icon} tone={tone}>
      {label}
    </Badge>
  );
}
