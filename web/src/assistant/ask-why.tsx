import { Link } from "@tanstack/react-router";
import { Sparkles } from "lucide-react";
import { useConsole } from "@/api/console";
import type { Evaluation, RunSummary } from "@/evaluations/queries";
import type { Trace } from "@/traces/queries";
import { buttonStyle } from "@/ui/button";

/** It only writes the question. Nothing goes to a provider until the person sends it. */
function AskWhy({ question }: { question: string }) {
  if (!useConsole().assistant_enabled) return null;
  return (
    <Link to="/ask" search={{ q: question }} title="Write the question in Ask Pilothouse" className={buttonStyle()}>
      <Sparkles />
      Ask why
    </Link>
  );
}

export function AskAboutTrace({ trace }: { trace: Trace }) {
  return trace.status === "error" && <AskWhy question={`Why did trace ${trace.trace_id} fail?`} />;
}

export function AskAboutRun({ evaluation, run }: { evaluation: Evaluation; run: RunSummary }) {
  if (run.status !== "failed" && !(run.status === "complete" && run.passed < run.landed_results)) return null;
  const question = `Why did run #${run.number} of “${evaluation.name}” fail? (evaluation ${evaluation.id}, run ${run.id})`;
  return <AskWhy question={question} />;
}
