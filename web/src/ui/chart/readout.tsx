import clsx from "clsx";
import { NONE } from "@/lib/format";
import { formatMinute, formatPeriod, formatUtc } from "@/lib/time";
import { TONE_TEXT } from "../tone";
import type { ChartData, Series } from "./geometry";
import { Swatch } from "./legend";

type Props = { data: ChartData; bucket: number; pointed: Series | undefined };

/** The figures of one bucket. */
export function Readout({ data, bucket, pointed }: Props) {
  const start = data.times[bucket] ?? 0;
  return (
    <div className="floating w-max max-w-64 space-y-0.5 px-2.5 py-2 text-sm">
      <p className="font-medium">{formatPeriod(start, start + data.bucketMs)}</p>
      <p className="pb-1 text-xs text-muted">{formatUtc(start)}</p>
      {data.series.map((one) => {
        const value = one.values[bucket];
        return (
          <p
            key={one.name}
            className={clsx("flex items-center gap-1.5", one === pointed ? "font-semibold" : "text-soft")}
          >
            <Swatch color={one.color} />
            <span className="flex-1 truncate">{one.name}</span>
            <span className="pl-3 text-ink tabular-nums">{value == null ? NONE : data.format(value)}</span>
          </p>
        );
      })}
      {data.markers
        ?.filter((marker) => marker.bucket === bucket)
        .map((marker) => (
          <p key={marker.label} className={clsx("pt-1 text-xs", TONE_TEXT[marker.tone])}>
            {formatMinute(marker.at)} · {marker.label}
          </p>
        ))}
    </div>
  );
}
