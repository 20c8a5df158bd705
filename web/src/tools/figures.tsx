import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import type { ReactNode } from "react";
import { formatCount, formatDuration, formatPercent, NONE } from "@/lib/format";
import type { Search } from "@/lib/search";
import { Td, Th } from "@/ui/table";
import type { Tool } from "./queries";
import { tracesSince } from "./window";

type Props = { search: Search; failed?: boolean; children: ReactNode };

/** With `failed`, only the traces in which the filter's tool failed. */
export function TracesLink({ search, failed, children }: Props) {
  return (
    <Link
      to="/traces"
      search={failed ? { ...search, tool: undefined, failed_tool: search.tool } : search}
      title="Show the traces"
      className={clsx(
        "relative underline decoration-line-strong underline-offset-2 hover:decoration-current",
        failed && "text-danger",
      )}
    >
      {children}
    </Link>
  );
}

export const NO_FIGURE = <span className="text-muted">{NONE}</span>;

export const USAGE_HEAD = (
  <>
    <Th numeric className="w-20">
      Calls
    </Th>
    <Th numeric className="w-20">
      Errors
    </Th>
    <Th from="sm" numeric className="w-20">
      Average
    </Th>
  </>
);

export function UsageCells({ tool, since }: { tool: Tool; since: string }) {
  const traces = tracesSince(since, { tool: tool.name });
  return (
    <>
      <Td numeric>
        {tool.unused ? (
          <span className="text-sm text-muted">Unused</span>
        ) : (
          <TracesLink search={traces}>{formatCount(tool.calls)}</TracesLink>
        )}
      </Td>
      <Td numeric>
        {tool.errors ? (
          <TracesLink failed search={traces}>
            {formatPercent(tool.error_rate)}
          </TracesLink>
        ) : (
          NO_FIGURE
        )}
      </Td>
      <Td from="sm" numeric>
        {tool.avg_duration_ms === null ? NO_FIGURE : formatDuration(tool.avg_duration_ms)}
      </Td>
    </>
  );
}
