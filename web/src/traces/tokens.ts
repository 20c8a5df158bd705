import type { Schemas } from "@/api/client";
import { formatCount } from "@/lib/format";

type Tokens = Schemas["Tokens"];

export const totalTokens = ({ input, output }: Tokens): number | null =>
  input === null && output === null ? null : (input ?? 0) + (output ?? 0);

/** "1,204 in (1,024 cached) · 88 out": the parts in brackets are included in the figure before them. */
export function describeTokens(tokens: Tokens): string {
  const side = (total: number | null, name: string, parts: Record<string, number | null>) => {
    const sent = Object.entries(parts).flatMap(([part, count]) => (count ? `${formatCount(count)} ${part}` : []));
    return `${formatCount(total)} ${name}${sent.length ? ` (${sent.join(", ")})` : ""}`;
  };
  const input = side(tokens.input, "in", { cached: tokens.cached_input, "written to cache": tokens.cache_write });
  return `${input} · ${side(tokens.output, "out", { reasoning: tokens.reasoning })}`;
}
