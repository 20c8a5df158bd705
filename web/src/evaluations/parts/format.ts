import { formatCount, NONE } from "@/lib/format";

type Figure = number | null | undefined;
export type Passes = { passed: number; total: number };

const places = (digits: number) =>
  new Intl.NumberFormat("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits }).format;
const fourPlaces = places(4);
const sixPlaces = places(6);

/** Half up. Twelve digits first, as 0.285 × 100 falls just short of 28.5. */
export const formatWholePercent = (percent: Figure): string =>
  percent == null ? NONE : `${Math.round(Number(percent.toPrecision(12)))}%`;

/** A score runs from 0 to 1. */
export const formatScore = (score: Figure): string => formatWholePercent(score == null ? score : score * 100);

export const formatTally = ({ passed, total }: Passes): string => `${formatCount(passed)}/${formatCount(total)}`;

/** `9/12 · 75%` */
export const formatPasses = (passes: Passes): string =>
  passes.total ? `${formatTally(passes)} · ${formatScore(passes.passed / passes.total)}` : NONE;

/** Four places, and six below $0.001, as the reports have it. `~` marks an estimate. */
export function formatMoney(dollars: Figure, estimated = false): string {
  if (dollars == null) return NONE;
  if (dollars === 0) return "$0.00";
  return `${estimated ? "~" : ""}$${(dollars < 0.001 ? sixPlaces : fourPlaces)(dollars)}`;
}

/** A key, such as a fault's or a criterion's, in words. */
export const inWords = (key: string): string => key.replaceAll("_", " ");
