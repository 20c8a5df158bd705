import { Link } from "@tanstack/react-router";
import { formatCount, formatDuration, formatQuantity } from "@/lib/format";
import { formatSecond } from "@/lib/time";
import { withoutDate } from "@/traces/shorten";
import { Badge } from "@/ui/badge";
import { PaneHeader } from "@/ui/page";
import { Time } from "@/ui/time";
import type { Interaction } from "../queries";

/** The model calls behind the shown messages, newest first. Each opens its span. */
export function Generations({ interaction: { generations, generation_count } }: { interaction: Interaction }) {
  const some = generations.length < generation_count;
  return (
    <section aria-label="Generations" className="flex min-h-0 flex-1 flex-col">
      <PaneHeader title="Generations">
        {formatCount(generations.length)}
        {some && ` of ${formatCount(generation_count)}`}
        {generations.length > 1 && ", newest first"}
      </PaneHeader>
      {!generations.length && <p className="p-4 text-muted">No model call is behind these messages.</p>}
      <ul className="relative min-h-0 flex-1 overflow-y-auto">
        {generations.toReversed().map(({ id, trace_id, tokens, ...generation }) => (
          <li key={trace_id + id} className="border-b">
            <Link
              to="/traces/$traceId"
              params={{ traceId: trace_id }}
              search={{ span: id }}
              className="block space-y-0.5 px-4 py-2 -outline-offset-2 hover:bg-sunken"
            >
              <span className="flex items-center gap-2">
                <span
                  title={[generation.provider, generation.model].filter(Boolean).join(" · ")}
                  className="truncate font-medium"
                >
                  {withoutDate(generation.model ?? "Unknown model")}
                </span>
                {generation.finish_reason && (
                  <Badge tone={/length|max_tokens|filter|error/.test(generation.finish_reason) ? "warning" : "neutral"}>
                    {generation.finish_reason.slice(0, 24)}
                  </Badge>
                )}
                <span className="ml-auto tabular-nums">{formatDuration(generation.duration_seconds * 1000)}</span>
              </span>
              <span className="flex justify-between gap-2 text-sm text-muted tabular-nums">
                {formatQuantity(tokens.input)} in · {formatQuantity(tokens.output)} out
                <Time at={generation.created_at} format={formatSecond} />
              </span>
              <span className="flex gap-1.5 pt-0.5 empty:hidden">
                {generation.cache_hit && <Badge>{formatQuantity(tokens.cached)} cached</Badge>}
                {tokens.thinking > 0 && <Badge>{formatQuantity(tokens.thinking)} thinking</Badge>}
              </span>
            </Link>
          </li>
        ))}
      </ul>
    </section>
  );
}
