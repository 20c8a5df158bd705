import { Children, type ReactNode, useState } from "react";
import { formatCount } from "@/lib/format";
import { Button } from "./button";
import { Value } from "./code";

const STEP = 100;

type Props = { values: Record<string, unknown>; action?: (key: string, value: unknown) => ReactNode };

/** Lets a long key wrap after its dots. */
const breakable = (key: string) =>
  Children.map(key.split(/(?<=\.)/), (part) => (
    <>
      {part}
      <wbr />
    </>
  ));

export function KeyValues({ values, action }: Props) {
  const [limit, setLimit] = useState(STEP);
  const entries = Object.entries(values);
  return (
    <div className="@container space-y-2">
      <dl className="divide-y rounded-md border">
        {entries.slice(0, limit).map(([key, value]) => (
          <div key={key} className="group/row grid gap-x-3 px-2.5 py-1.5 @md:grid-cols-[minmax(0,3fr)_minmax(0,4fr)]">
            <dt className="relative font-mono text-sm text-muted wrap-anywhere">
              {breakable(key)}
              <span className="absolute -top-0.75 right-0 flex rounded-md bg-surface opacity-0 focus-within:opacity-100 group-hover/row:opacity-100 pointer-coarse:opacity-100">
                {action?.(key, value)}
              </span>
            </dt>
            <dd>
              <Value value={value} />
            </dd>
          </div>
        ))}
      </dl>
      {entries.length > limit && (
        <Button onClick={() => setLimit(limit + STEP)}>Show more ({formatCount(entries.length - limit)} left)</Button>
      )}
    </div>
  );
}
