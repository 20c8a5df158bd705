import { plural } from "@/lib/format";

const MOST_NAMED = 5;

/** A sentence to add after a copy or a restore, if it dropped any tools. */
export function leftOut(tools: string[]): string {
  const names = tools.slice(0, MOST_NAMED).join(", ") + (tools.length > MOST_NAMED ? ", …" : "");
  return tools.length ? ` Left out ${plural(tools.length, "tool")} that this console lacks: ${names}` : "";
}
