import { memo } from "react";
import { formatDay, formatMinute } from "@/lib/time";
import { TONE_TEXT } from "../tone";
import { type ChartData, type ChartMarker, type Geometry, MARKER_ROW } from "./geometry";

const CHARACTER_WIDTH = 5.6;
const LONGEST_LABEL = 36;

const tickLabel = (at: Date) => (at.getHours() === 0 && at.getMinutes() === 0 ? formatDay(at) : formatMinute(at));

/** The part of a chart that stays the same while the pointer moves. */
export const Plot = memo(function Plot({ data, geometry }: { data: ChartData; geometry: Geometry }) {
  const { plot, x, y, paths } = geometry;
  return (
    <g className="text-[10px] tabular-nums">
      {geometry.yTicks.map((tick) => (
        <g key={tick} transform={`translate(0,${Math.round(y(tick)) + 0.5})`}>
          <line x1={plot.left} x2={plot.right} className={tick ? "stroke-line" : "stroke-line-strong"} />
          <text x={plot.left - 6} dy="0.32em" textAnchor="end" className="fill-muted">
            {tick ? data.format(tick) : 0}
          </text>
        </g>
      ))}
      {geometry.xTicks.map((tick) => (
        <text key={+tick} x={x(tick)} y={plot.bottom + 14} textAnchor="middle" className="fill-muted">
          {tickLabel(tick)}
        </text>
      ))}
      {data.series
        .map(({ name, color }, index) =>
          data.kind === "bars" ? (
            <path key={name} d={paths[index]} fill={color} />
          ) : (
            <g key={name} fill="none" stroke={color} strokeLinejoin="round" strokeLinecap="round">
              <path d={paths[index]} strokeWidth={1.5} />
              {/* A bucket between two empty ones has no line, so it gets a dot. */}
              <path d={paths[index]?.match(/M[^MLZ]+Z/g)?.join("")} strokeWidth={3.5} />
            </g>
          ),
        )
        .reverse()}
      <Markers markers={data.markers ?? []} geometry={geometry} />
    </g>
  );
});

/** Labels fill two rows, newest first. One with no room keeps its line, and the tooltip names it. */
function Markers({ markers, geometry: { plot, centre } }: { markers: ChartMarker[]; geometry: Geometry }) {
  const freeUntil = [plot.right, plot.right];
  return markers
    .toSorted((a, b) => b.bucket - a.bucket || Date.parse(b.at) - Date.parse(a.at))
    .map((marker) => {
      const x = Math.round(centre(marker.bucket)) + 0.5;
      const label = marker.label.length > LONGEST_LABEL ? `${marker.label.slice(0, LONGEST_LABEL - 1)}…` : marker.label;
      const width = label.length * CHARACTER_WIDTH;
      const row = freeUntil.findIndex((free) => free >= Math.max(x, width));
      const end = Math.min(freeUntil[row] ?? 0, Math.max(x + width / 2, width));
      const fits = row >= 0;
      if (fits) freeUntil[row] = end - width - 8;
      return (
        <g key={`${marker.at} ${marker.label}`} className={TONE_TEXT[marker.tone]}>
          <line x1={x} x2={x} y1={plot.top - 4} y2={plot.bottom} stroke="currentColor" strokeDasharray="2 3" />
          <path d={`M${x - 3},${plot.top - 7}h6l-3,4Z`} fill="currentColor" />
          {fits && (
            <text
              x={end - width / 2}
              y={plot.top - 10 - row * MARKER_ROW}
              textAnchor="middle"
              fill="currentColor"
              className="font-medium"
            >
              {label}
            </text>
          )}
        </g>
      );
    });
}
