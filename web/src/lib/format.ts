export const NONE = "–";

// Figures keep one style beside the English words; dates follow the viewer's locale (see time.ts).
const number = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat("en-US", options).format;
const whole = number({ maximumFractionDigits: 0 });
const compact = number({ notation: "compact", maximumSignificantDigits: 3 });
const threeDigits = number({ maximumSignificantDigits: 3 });
const twoDigits = number({ maximumSignificantDigits: 2 });
const cents = number({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const subCents = number({ minimumFractionDigits: 2, maximumFractionDigits: 4 });
const exact = number({ minimumFractionDigits: 2, maximumFractionDigits: 8 });
const millionths = number({ minimumFractionDigits: 6, maximumFractionDigits: 6 });
const tenths = number({ maximumFractionDigits: 1 });

type Figure = number | null | undefined;

export const formatCount = (value: Figure): string => (value == null ? NONE : whole(value));

export const formatCompact = (value: Figure): string => (value == null ? NONE : compact(value));

export const formatQuantity = (value: Figure): string =>
  (value != null && value < 10_000 ? whole : formatCompact)(value ?? 0);

export const formatPercent = (value: number): string =>
  `${value > 0 && value < 0.1 ? twoDigits(value) : tenths(value)}%`;

export const plural = (count: number, noun: string): string => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Costs under a dollar keep four places ($0.0104), and at least two significant digits ($0.00027). */
export function formatCost(dollars: Figure): string {
  if (dollars == null) return NONE;
  if (dollars === 0) return "$0";
  if (dollars < 0.001) return `$${twoDigits(dollars)}`;
  if (dollars < 1) return `$${subCents(dollars)}`;
  return `$${dollars < 1000 ? cents(dollars) : whole(dollars)}`;
}

/** `~` marks a cost that was worked out from rates, and not reported. */
export const formatEstimate = (dollars: Figure, estimated = true): string =>
  `${dollars && estimated ? "~" : ""}${formatCost(dollars)}`;

export const formatRate = (dollars: Figure): string => (dollars == null ? NONE : `$${exact(dollars)}`);

/** For a column of costs that add up. */
export const formatExactCost = (dollars: Figure): string =>
  dollars == null || (dollars > 0 && dollars < 1e-6) ? formatCost(dollars) : `$${millionths(dollars)}`;

export function formatDuration(ms: Figure): string {
  if (ms == null) return NONE;
  if (ms < 999.5) return `${ms < 10 ? Number(ms.toFixed(2)) : whole(ms)}ms`;
  if (ms < 59_950) return `${threeDigits(ms / 1000)}s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return twoUnits(seconds, "m", "s");
  return twoUnits(Math.round(seconds / 60), "h", "m");
}

function twoUnits(amount: number, large: string, small: string): string {
  return `${whole(Math.floor(amount / 60))}${large}${amount % 60 ? ` ${amount % 60}${small}` : ""}`;
}
