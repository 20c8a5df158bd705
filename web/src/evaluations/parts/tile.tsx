import clsx from "clsx";
import type { ReactNode } from "react";

type Props = { name: string; value: string; className?: string; bar?: ReactNode; children: ReactNode };

/** A named figure over a line of detail, for a `dl`. */
export function Tile({ name, value, className, bar, children }: Props) {
  return (
    <div className={clsx("min-w-0 bg-surface px-4 py-2.5", className)}>
      <dt className="text-sm font-medium text-soft">{name}</dt>
      <dd className="truncate text-lg font-semibold tracking-tight tabular-nums sm:text-xl">{value}</dd>
      <dd className="space-y-1.5 text-xs text-muted">
        <p>{children}</p>
        {bar}
      </dd>
    </div>
  );
}
