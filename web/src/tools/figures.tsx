import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import type { ReactNode } from "react";
import type { Search } from "@/lib/search";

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
