type Instant = string | number | Date;

function format(options: Intl.DateTimeFormatOptions): (at: Instant) => string {
  const formatter = new Intl.DateTimeFormat(undefined, { hourCycle: "h23", ...options });
  return (at) => (Number.isNaN(new Date(at).getTime()) ? String(at) : formatter.format(new Date(at)));
}

const DAY = { month: "short", day: "numeric" } as const;
const MINUTE = { hour: "2-digit", minute: "2-digit" } as const;

export const formatDay = format(DAY);
export const formatDate = format({ ...DAY, year: "numeric" });
export const formatMinute = format(MINUTE);
export const formatSecond = format({ ...MINUTE, second: "2-digit" });
export const formatDayMinute = format({ ...DAY, ...MINUTE });
export const formatMoment = format({ ...DAY, ...MINUTE, second: "2-digit" });

export const formatUtc = (at: Instant): string => `${new Date(at).toISOString().slice(0, 19).replace("T", " ")} UTC`;

export const formatDayOrDate = (at: Instant): string =>
  new Date(at).getFullYear() === new Date().getFullYear() ? formatDay(at) : formatDate(at);

export function formatPeriod(since: Instant, until: Instant): string {
  const sameDay = formatDate(since) === formatDate(until);
  return `${formatDayMinute(since)} – ${sameDay ? formatMinute(until) : formatDayMinute(until)}`;
}

/** The API reads a time that names no zone as UTC; `Date` would read it as local. */
export const withZone = (iso: string): string => (/T[\d:.]+$/.test(iso) ? `${iso}Z` : iso);

/** The value of a `datetime-local` input that shows this instant. */
export function toLocalInput(at: Instant): string {
  const date = new Date(at);
  if (Number.isNaN(date.getTime())) return "";
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

export function formatMinutes(minutes: number): string {
  if (minutes > 1440 && minutes % 1440 === 0) return `${minutes / 1440} days`;
  if (minutes % 60 === 0) return minutes === 60 ? "1 hour" : `${minutes / 60} hours`;
  return `${minutes} min`;
}
