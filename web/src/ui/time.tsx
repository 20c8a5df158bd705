import { formatMoment, formatUtc } from "@/lib/time";

/** An instant in the viewer's zone, with UTC on hover. */
export function Time({ at, format = formatMoment }: { at: string; format?: (at: string) => string }) {
  return (
    <time dateTime={at} title={formatUtc(at)} className="tabular-nums">
      {format(at)}
    </time>
  );
}
