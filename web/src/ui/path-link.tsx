import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { parseSearch } from "@/lib/search";

/** To a page that the server names, with its query. */
export function PathLink({ path, className, children }: { path: string; className: string; children: ReactNode }) {
  const [to = "", query = ""] = path.split("?");
  return (
    <Link to={to} search={parseSearch(query)} className={className}>
      {children}
    </Link>
  );
}
