import type { Trace } from "../../queries";

/** For each span that ran under an agent other than the trace's own, that agent's name. */
export function subagentsOf({ spans, agent }: Trace): Map<string, string> {
  const names = new Map<string, string>();
  if (!agent) return names;
  const outermost = spans.find((span) => span.type === "agent");
  for (const span of spans) {
    const own = span.name.replace(/^invoke_agent /, "");
    const isAnother = span.type === "agent" && span !== outermost && own !== agent;
    const name = isAnother ? own : names.get(span.parent_span_id ?? "");
    if (name) names.set(span.span_id, name);
  }
  return names;
}
