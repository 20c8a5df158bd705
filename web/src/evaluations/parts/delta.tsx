import type { Schemas } from "@/api/client";
import { formatCount } from "@/lib/format";

/** A run against the complete one before it: `+3 passed vs #7`. */
export function Delta({ delta, afterPartial }: { delta: Schemas["Delta"] | null; afterPartial?: boolean }) {
  if (!delta) return null;
  const { passed, against } = delta;
  if (passed === null) {
    return (
      <span title={`It has other scenarios or models than #${against}, so their totals differ`} className="text-muted">
        {afterPartial ? "after a partial run" : "partial run"}
      </span>
    );
  }
  if (passed === 0) return <span className="text-muted">no change vs #{against}</span>;
  return (
    <span className={passed > 0 ? "text-success" : "text-danger"}>
      {passed > 0 ? "+" : "−"}
      {formatCount(Math.abs(passed))} passed vs #{against}
    </span>
  );
}
