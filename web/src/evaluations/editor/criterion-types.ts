import type { Criterion } from "./terms";

/** One key of a criterion's config. It is a number if it has a unit. */
export type Setting = { name: string; label: string; placeholder: string; unit?: string; required?: boolean };

type Kind = { label: string; hint: string; settings: Setting[]; samplingOnly?: boolean };

const PATTERN = { name: "pattern", label: "Pattern", placeholder: "Text or a regex", required: true };
const WINDOW = { name: "window_hours", label: "Window", placeholder: "168", unit: "hours back" };

export const CRITERION_TYPES: Record<Criterion["type"], Kind> = {
  response_present: { label: "Has an answer", hint: "The answer is not blank", settings: [] },
  min_length: {
    label: "Minimum length",
    hint: "A shorter answer scores less",
    settings: [{ name: "chars", label: "Length", placeholder: "40", unit: "characters" }],
  },
  max_latency_ms: {
    label: "Maximum latency",
    hint: "A slower answer scores less",
    settings: [{ name: "ms", label: "Latency", placeholder: "5000", unit: "ms" }],
  },
  token_budget: {
    label: "Token budget",
    hint: "A longer output scores less",
    settings: [{ name: "output_tokens", label: "Budget", placeholder: "1000", unit: "output tokens" }],
  },
  contains: { label: "Contains", hint: "Every answer has a pattern", settings: [PATTERN] },
  not_contains: { label: "Does not contain", hint: "No answer has a pattern", settings: [PATTERN] },
  llm_judge: {
    label: "Ask the judge",
    hint: "A model grades the answer",
    settings: [{ name: "prompt", label: "Question", placeholder: "What to grade, such as its tone" }],
  },
  trace_error_rate: {
    label: "Trace error rate",
    hint: "Over the agent’s recent traces",
    samplingOnly: true,
    settings: [{ name: "max_error_rate", label: "Highest rate", placeholder: "5", unit: "% at most" }, WINDOW],
  },
  trace_latency: {
    label: "Trace latency",
    hint: "Over the agent’s recent traces",
    samplingOnly: true,
    settings: [{ name: "max_avg_ms", label: "Highest mean", placeholder: "5000", unit: "ms on average" }, WINDOW],
  },
};
