import { CircleCheck, CircleDashed, CircleX } from "lucide-react";
import { Badge } from "@/ui/badge";
import { TONE_TEXT } from "@/ui/tone";
import type { TraceRow } from "./queries";

/** After this long with no span, the root is probably lost. */
const GIVE_UP_MS = 3_600_000;

function statusOf(trace: TraceRow) {
  if (trace.status === "error") return { icon: CircleX, tone: "danger", label: "Error" } as const;
  // The console writes its own run's spans only at a pause and at the end.
  if (!trace.complete && trace.service === "pilothouse")
    return { icon: CircleDashed, tone: "warning", label: "Waiting" } as const;
  if (!trace.complete) {
    const quietMs = Date.now() - Date.parse(trace.timestamp) - trace.duration_ms - trace.waiting_ms;
    return { icon: CircleDashed, tone: "accent", label: quietMs < GIVE_UP_MS ? "Running" : "Incomplete" } as const;
  }
  return { icon: CircleCheck, tone: "success", label: "OK" } as const;
}

export function StatusIcon({ trace }: { trace: TraceRow }) {
  const { icon: Icon, tone, label } = statusOf(trace);
  return <Icon role="img" aria-label={label} className={TONE_TEXT[tone]} />;
}

export function StatusBadge({ trace }: { trace: TraceRow }) {
  const { icon, tone, label } = statusOf(trace);
  const title = trace.complete ? undefined : "Its root span has not arrived. New spans show here as they come.";
  return (
    <Badge icon={icon} tone={tone} title={title}>
      {trace.error_class ?? label}
    </Badge>
  );
}
