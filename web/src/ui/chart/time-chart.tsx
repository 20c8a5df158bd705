import { type KeyboardEvent, type MouseEvent, useMemo, useState } from "react";
import { clamp } from "@/lib/collections";
import { useSize } from "@/lib/size";
import { formatDayMinute } from "@/lib/time";
import { type ChartData, layOut, type Series } from "./geometry";
import { Plot } from "./plot";
import { Readout } from "./readout";

type Props = {
  label: string;
  data: ChartData;
  /** The bucket being pointed at, which charts on one time axis share. */
  cursor: number | null;
  onCursor: (bucket: number | null) => void;
  onOpen: (bucket: number, series?: Series) => void;
};

/** Stacked bars or lines over buckets of time. It fills its parent. Arrows move along it, and Enter opens a bucket. */
export function TimeChart({ label, data, cursor, onCursor, onOpen }: Props) {
  const [ref, { width, height }] = useSize();
  const geometry = useMemo(() => layOut(data, width, height), [data, width, height]);
  const [pointing, setPointing] = useState<{ series?: Series } | null>(null);
  const { plot, step, centre } = geometry;
  const last = data.times.length - 1;
  const bucket = Math.min(cursor ?? last, last);

  function locate(event: MouseEvent): [number, Series | undefined] {
    const box = event.currentTarget.getBoundingClientRect();
    const index = geometry.bucketAt(event.clientX - box.left);
    return [index, geometry.seriesAt(index, event.clientY - box.top)];
  }

  function point(index: number | null, series?: Series) {
    onCursor(index);
    setPointing(index === null ? null : { series });
  }

  function onKeyDown(event: KeyboardEvent) {
    const target = { ArrowLeft: bucket - 1, ArrowRight: bucket + 1, Home: 0, End: last }[event.key];
    if (event.key === "Enter") onOpen(bucket);
    if (target === undefined) return;
    event.preventDefault();
    point(clamp(target, 0, last));
  }

  const figures = data.series.map((one) => `${one.name} ${data.format(one.values[bucket] ?? 0)}`).join(", ");
  const side = centre(bucket) > width / 2 ? { right: width - centre(bucket) + 12 } : { left: centre(bucket) + 12 };

  return (
    <div
      ref={ref}
      role="slider"
      tabIndex={0}
      aria-label={label}
      aria-valuemin={0}
      aria-valuemax={last}
      aria-valuenow={bucket}
      aria-valuetext={`${formatDayMinute(data.times[bucket] ?? 0)}: ${figures}`}
      onPointerMove={(event) => point(...locate(event))}
      onPointerLeave={() => point(null)}
      onFocus={() => point(bucket)}
      onBlur={() => point(null)}
      onClick={(event) => onOpen(...locate(event))}
      onKeyDown={onKeyDown}
      className="relative min-h-0 flex-1 cursor-pointer select-none rounded"
    >
      {width > 0 && (
        <svg aria-hidden width={width} height={height} className="absolute inset-0">
          <Plot data={data} geometry={geometry} />
          {cursor !== null && (
            <rect
              x={centre(bucket) - step / 2}
              y={plot.top}
              width={step}
              height={plot.bottom - plot.top}
              className="fill-ink/12"
            />
          )}
        </svg>
      )}
      {pointing && cursor !== null && (
        <div className="pointer-events-none absolute top-0 z-20" style={side}>
          <Readout data={data} bucket={bucket} pointed={pointing.series} />
        </div>
      )}
    </div>
  );
}
