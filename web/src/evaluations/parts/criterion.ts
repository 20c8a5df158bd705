import { formatCount, formatDuration } from "@/lib/format";
import type { Criterion } from "../editor/terms";

/** What a criterion asks for, in a few words. The server has filled in its settings. */
export function describeCriterion({ type, config }: Criterion): string {
  const number = (name: string) => Number(config[name]);
  const window = `over ${formatCount(number("window_hours"))} hours`;
  return {
    response_present: "The answer is not blank",
    min_length: `At least ${formatCount(number("chars"))} characters`,
    max_latency_ms: `Within ${formatDuration(number("ms"))}`,
    token_budget: `At most ${formatCount(number("output_tokens"))} output tokens`,
    contains: `Contains “${config.pattern}”`,
    not_contains: `Does not contain “${config.pattern}”`,
    llm_judge: `Judge: ${config.prompt}`,
    trace_error_rate: `At most ${config.max_error_rate}% errors ${window}`,
    trace_latency: `A mean within ${formatDuration(number("max_avg_ms"))} ${window}`,
  }[type];
}
