import type { Tone } from "@/ui/tone";
import type { Rule } from "./queries";

export function stateOf({ paused, problem, today }: Rule): { label: string; tone: Tone } {
  if (paused) return { label: "Paused", tone: "neutral" };
  if (today.capped) return { label: "At its cap", tone: "warning" };
  return problem ? { label: "Judge failing", tone: "danger" } : { label: "Scoring", tone: "success" };
}

/** A share from 0 to 1 in percent, without the noise of binary fractions. */
export const inPercent = (share: number): number => Number((share * 100).toPrecision(10));
