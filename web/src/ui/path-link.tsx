import { Link } from "@tanstack/react-router";
import type { ComponentProps } from "react";
import { parseSearch } from "@/lib/search";

type Props = Pick<ComponentProps<"a">, "className" | "title" | "onClick" | "children"> & { path: string };

/** To a page that the server names, with its query. */
export function PathLink({ path, ...link }: Props) {
  const [to = "", query = ""] = path.split("?");
  return <Link to={to} search={parseSearch(query)} {...link} />;
}
