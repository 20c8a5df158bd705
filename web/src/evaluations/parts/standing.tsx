import type { Schemas } from "@/api/client";
import { Badge } from "@/ui/badge";

const STANDINGS = {
  current: ["success", "Current", "Its newest complete run scored the agent as it is now"],
  unrecorded: ["neutral", "Version unrecorded", "Nothing says which version of the agent it scored"],
  stale: ["warning", "Stale", "The agent has changed since its newest complete run"],
  archived: ["neutral", "Archived", "Left out of the list and the pooled figures"],
  none: ["neutral", "No complete run", "It has no standing until a run completes"],
} as const;

export function StandingBadge({ standing }: { standing: Schemas["EvaluationRow"]["standing"] }) {
  const [tone, label, title] = STANDINGS[standing];
  return (
    <Badge tone={tone} title={title}>
      {label}
    </Badge>
  );
}
