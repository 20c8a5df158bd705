import type { Schemas } from "@/api/client";

export function SamplingScores(_: { run: Schemas["EvaluationRunDetail"] }) {
  return null;
}
