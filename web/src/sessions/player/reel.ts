import { Globe, Hand, type LucideIcon, MessageSquare, Sparkles, Wrench } from "lucide-react";
import { countUpTo } from "@/lib/collections";
import { CHART_COLORS } from "@/ui/chart/colors";
import { axisOf, type Stretch } from "./axis";
import type { Timeline } from "./queries";

type Lanes = Timeline["lanes"];
export type Lane = keyof Lanes;

/** An entry, with its position among those of all lanes. */
export type Step = Stretch & { key: string; index: number } & {
    [L in Lane]: { lane: L; entry: Lanes[L][number] };
  }[Lane];

type Look = { name: string; noun: string; icon: LucideIcon; color: string };

export const LANES: Record<Lane, Look> = {
  message: { name: "Messages", noun: "Message", icon: MessageSquare, color: CHART_COLORS.rest },
  llm: { name: "Model", noun: "Model call", icon: Sparkles, color: CHART_COLORS.primary },
  tool: { name: "Tools", noun: "Tool call", icon: Wrench, color: CHART_COLORS.secondary },
  browser: { name: "Browser", noun: "Browser", icon: Globe, color: CHART_COLORS.tertiary },
};
export const LANE_ORDER = Object.keys(LANES) as Lane[];

const PERSON = { ...LANES.browser, noun: "Takeover", icon: Hand, color: "var(--color-fault-1)" };

export const isTakeover = (step: Step): boolean => step.lane === "browser" && step.entry.kind === "person";

export const hasFailed = (step: Step): boolean => step.entry.error !== null;

export function lookOf(step: Step): Look {
  if (isTakeover(step)) return PERSON;
  return hasFailed(step) ? { ...LANES[step.lane], color: CHART_COLORS.failure } : LANES[step.lane];
}

const SUMMARY_LENGTH = 160;

export const summaryOf = ({ lane, entry }: Step): string =>
  ((lane === "message" && entry.content) || entry.label).slice(0, SUMMARY_LENGTH);

function stepsOf(lanes: Lanes): Step[] {
  const steps = LANE_ORDER.flatMap((lane) =>
    lanes[lane].map((entry) => {
      const start = Date.parse(entry.start);
      const end = start + Math.max(0, Math.round(entry.duration_ms ?? 0));
      return { lane, entry, start, end, key: `${lane}:${entry.id}` };
    }),
  );
  return steps.sort((a, b) => a.start - b.start).map((step, index) => ({ ...step, index }) as Step);
}

/** A timeline made ready to play, or nothing when it holds nothing. */
export function reelOf({ lanes, activity }: Timeline) {
  const steps = stepsOf(lanes);
  const recorded = activity.map(([start, end]) => ({ start, end }));
  if (steps.length + recorded.length === 0) return undefined;
  const latest = [...steps, ...recorded].reduce((end, each) => Math.max(end, each.end), 0);
  const takeovers = steps.filter(isTakeover);
  // One of unknown length is still going on.
  for (const step of takeovers) if (step.entry.duration_ms === null) step.end = latest;
  // A person may walk away with the browser in hand, so between its ends a takeover is only as busy as the page.
  const busy = steps.flatMap((step): Stretch[] =>
    isTakeover(step) ? [step.start, step.end].map((at) => ({ start: at, end: at })) : [step],
  );
  return {
    steps,
    recorded,
    axis: axisOf([...busy, ...recorded]),
    byKey: new Map(steps.map((step) => [step.key, step])),
    messages: steps.filter((step) => step.lane === "message"),
    takeovers,
    failures: steps.filter(hasFailed),
    lastBegunBy: (moment: number): Step | undefined => steps[countUpTo(steps, moment, (step) => step.start) - 1],
  };
}

export type Reel = NonNullable<ReturnType<typeof reelOf>>;
