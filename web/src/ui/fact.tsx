import type { ReactNode } from "react";

export const FACT_LINK = "rounded-xs underline-offset-2 hover:text-accent hover:underline";

/** A name over its value, for a `dl`. */
export function Fact({ name, title, children }: { name: string; title?: string; children: ReactNode }) {
  return (
    <div className="max-w-52 shrink-0">
      <dt className="text-xs text-muted">{name}</dt>
      <dd title={title} className="truncate font-medium tabular-nums">
        {children}
      </dd>
    </div>
  );
}
