import { area, line } from "d3-shape";

const HEIGHT = 24;

/** The shape of a series, with no axes. A null has no value to show, so the line passes over it. */
export function Sparkline({ values, color }: { values: (number | null)[]; color: string }) {
  const top = Math.max(...values.map((value) => value ?? 0)) || 1;
  const points = values.flatMap((value, x): [number, number][] =>
    value === null ? [] : [[x, HEIGHT - 1 - (value / top) * (HEIGHT - 2)]],
  );
  return (
    <svg
      aria-hidden
      viewBox={`0 0 ${values.length - 1} ${HEIGHT}`}
      preserveAspectRatio="none"
      className="h-6 w-full overflow-visible"
    >
      <path
        d={
          area()
            .y0(HEIGHT)
            .y1(([, y]) => y)(points) ?? ""
        }
        fill={color}
        opacity={0.12}
      />
      <path
        d={line()(points) ?? ""}
        fill="none"
        stroke={color}
        strokeWidth={1.5}
        strokeLinejoin="round"
        strokeLinecap="round"
        vectorEffect="non-scaling-stroke"
      />
    </svg>
  );
}
