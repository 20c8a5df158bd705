import { Check, TriangleAlert, X } from "lucide-react";
import { Badge } from "@/ui/badge";
import type { Tone } from "@/ui/tone";
import type { Candidate, Exploration } from "./queries";

type Mark = { label: string; tone: Tone };

const STATUSES: Record<Exploration["status"], Mark> = {
  pending: { label: "Starting", tone: "accent" },
  running: { label: "Exploring", tone: "accent" },
  review: { label: "In review", tone: "warning" },
  closed: { label: "Closed", tone: "neutral" },
  failed: { label: "Failed", tone: "danger" },
};

export const VERDICTS: Record<Candidate["verdict"], Mark> = {
  answerable: { label: "Answerable", tone: "success" },
  needs_tool: { label: "Needs a tool", tone: "warning" },
  unverified: { label: "Unverified", tone: "neutral" },
};

export const STOP_REASONS: Record<NonNullable<Exploration["stop_reason"]>, string> = {
  finished: "The explorer finished",
  budget_minutes: "Its minutes ran out",
  budget_steps: "Its steps ran out",
  budget_cost: "It reached its cost limit",
  budget_context: "Its conversation was full",
  stopped: "Someone stopped it",
};

export const finderOf = ({ source, actor_name }: Exploration): string =>
  source === "explorer" ? "The explorer" : (actor_name ?? "An outside agent");

export function StatusBadge({ exploration }: { exploration: Exploration }) {
  const { label, tone } = STATUSES[exploration.status];
  return <Badge tone={tone}>{label}</Badge>;
}

function VerdictBadge({ candidate }: { candidate: Candidate }) {
  const { label, tone } = VERDICTS[candidate.verdict];
  return <Badge tone={tone}>{label}</Badge>;
}

/** The one thing to know of a candidate in the list. */
export function StandingBadge({ candidate, problem }: { candidate: Candidate; problem?: string }) {
  if (problem) {
    return (
      <Badge tone="danger" icon={TriangleAlert}>
        Refused
      </Badge>
    );
  }
  if (candidate.state === "proposed") return <VerdictBadge candidate={candidate} />;
  return candidate.state === "accepted" ? (
    <Badge tone="accent" icon={Check}>
      Accepted
    </Badge>
  ) : (
    <Badge icon={X}>Rejected</Badge>
  );
}
