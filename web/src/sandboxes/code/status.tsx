import { Badge } from "@/ui/badge";
import type { Tone } from "@/ui/tone";
import { type CodeSessionRow, RUNNER_LABELS } from "./queries";

const LOOKS: Record<CodeSessionRow["status"], [Tone, string]> = {
  queued: ["accent", "Queued"],
  running: ["accent", "Running"],
  succeeded: ["success", "Succeeded"],
  failed: ["danger", "Failed"],
  cancelled: ["neutral", "Cancelled"],
};

export function CodeStatus({ session }: { session: Pick<CodeSessionRow, "status"> }) {
  const [tone, label] = LOOKS[session.status];
  return <Badge tone={tone}>{label}</Badge>;
}

export const runnerAndModel = ({ runner, model }: Pick<CodeSessionRow, "runner" | "model">): string =>
  `${RUNNER_LABELS[runner]} · ${model ?? "default model"}`;
