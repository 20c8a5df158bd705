import { type KeyboardEvent, memo, useMemo, useState } from "react";
import { clamp } from "@/lib/collections";
import { useSize } from "@/lib/size";
import { Swatch } from "@/ui/chart/legend";
import { placed } from "../frame";
import { type Chart, colorOf, formatValue, type Geometry, HEIGHT, layOut } from "./geometry";

/** Bars, lines or areas over labels. The pointer or the arrow keys read its figures. */
export function AxisChart({ chart, title }: { chart: Chart; title: string }) {
  const [ref, { width }] = useSize();
  const geometry = useMemo(() => layOut(chart, width), [chart, width]);
  const [cursor, setCursor] = useState<number | null>(null);
  const { plot, step, centre } = geometry;
  const last = chart.labels.length - 1;
  const at = Math.min(cursor ?? 0, last);

  function onKeyDown(event: KeyboardEvent) {
    const target = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    setCursor(clamp(target, 0, last));
  }

  const figures = chart.series.map((one) => `${one.name} ${formatValue(one.values[at])}`).join(", ");
  const aside = Math.min(step / 2, 24) + 4;
  const side = centre(at) > width / 2 ? { right: width - centre(at) + aside } : { left: centre(at) + aside };

  return (
    <div
      ref={ref}
      role="slider"
      tabIndex={0}
      aria-label={title}
      aria-valuemin={0}
      aria-valuemax={last}
      aria-valuenow={at}
      aria-valuetext={`${chart.labels[at]}: ${figures}`}
      onPointerMove={(event) =>
        setCursor(geometry.placeAt(event.clientX - event.currentTarget.getBoundingClientRect().left))
      }
      onPointerLeave={() => setCursor(null)}
      onFocus={() => setCursor(at)}
      onBlur={() => setCursor(null)}
      onKeyDown={onKeyDown}
      style={{ height: HEIGHT }}
      className="relative select-none rounded"
    >
      {width > 0 && (
        <svg aria-hidden width={width} height={HEIGHT} className="absolute inset-0 overflow-visible">
          {cursor !== null && (
            <rect
              x={centre(at) - step / 2}
              y={plot.top}
              width={Math.max(step, 1)}
              height={plot.bottom - plot.top}
              className={step > 4 ? "fill-ink/5" : "fill-ink/30"}
            />
          )}
          <Drawing geometry={geometry} />
        </svg>
      )}
      {cursor !== null && (
        <div
          style={side}
          className="floating pointer-events-none absolute top-0 max-w-64 space-y-0.5 px-2.5 py-2 text-sm"
        >
          <p className="line-clamp-3 font-medium">{chart.labels[at]}</p>
          {placed(chart.series).map(([{ name, values }, place]) => (
            <p key={place} className="flex items-center gap-1.5">
              <Swatch color={colorOf(place)} />
              <span className="flex-1 truncate text-soft">{name}</span>
              <span className="whitespace-nowrap pl-2 tabular-nums">{formatValue(values[at])}</span>
            </p>
          ))}
        </div>
      )}
    </div>
  );
}

const Drawing = memo(function Drawing({ geometry: { plot, xTicks, yTicks, shapes } }: { geometry: Geometry }) {
  return (
    <g className="text-xs tabular-nums">
      {yTicks.map(({ value, text, at }) => (
        <g key={value} transform={`translate(0,${at})`}>
          <line x1={plot.left} x2={plot.right} className={value ? "stroke-line" : "stroke-line-strong"} />
          <text x={plot.left - 8} dy="0.32em" textAnchor="end" className="fill-muted">
            {text}
          </text>
        </g>
      ))}
      {xTicks.map(({ text, at }) => (
        <text key={at} x={at} y={plot.bottom + 17} textAnchor="middle" className="fill-muted">
          {text}
        </text>
      ))}
      {placed(shapes).map(([{ color, fill, stroke, dots }, place]) => (
        <g key={place} strokeLinejoin="round" strokeLinecap="round">
          {fill && <path d={fill} fill={color} fillOpacity={stroke ? 0.14 : 1} />}
          {stroke && <path d={stroke} fill="none" stroke={color} strokeWidth={2} />}
          {dots && <path d={dots} stroke={color} strokeWidth={6} />}
        </g>
      ))}
    </g>
  );
});
