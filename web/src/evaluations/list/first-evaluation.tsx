import { Link } from "@tanstack/react-router";
import { FlaskConical, Plus } from "lucide-react";
import { useCan } from "@/api/console";
import { buttonStyle } from "@/ui/button";
import { Snippet } from "@/ui/code";
import { EmptyState } from "@/ui/states";
import { EXAMPLE } from "../editor/suite-format";

type LinkProps = { agentId?: string; variant?: "primary"; children?: string };

export function NewEvaluationLink({ agentId, variant, children = "New evaluation" }: LinkProps) {
  if (!useCan("edit_evaluations")) return null;
  return (
    <Link to="/evaluations/new" search={{ agent: agentId }} className={buttonStyle({ variant })}>
      <Plus />
      {children}
    </Link>
  );
}

export function FirstEvaluation({ agentId }: { agentId?: string }) {
  return (
    <EmptyState
      icon={FlaskConical}
      title={agentId ? "This agent has no evaluations yet" : "No evaluations yet"}
      description="Paste what your users ask, and replay it on one model or several. Each failure gets a named fault, and a brief for fixing it."
    >
      <NewEvaluationLink agentId={agentId} variant="primary">
        Paste your first scenarios
      </NewEvaluationLink>
      <p className="mt-4 w-full text-muted">One message a line is enough. Expectations are optional:</p>
      <Snippet code={EXAMPLE} label="Copy the example scenarios" />
      <p className="mt-2 w-full text-muted">
        Or open a bad answer in{" "}
        <Link to="/traces" className="link">
          Traces
        </Link>{" "}
        and save it as a scenario. The same suite can gate a pull request:
      </p>
      <Snippet code="pilothouse evals run suite.yml --target app:answer" label="Copy the command" />
    </EmptyState>
  );
}
