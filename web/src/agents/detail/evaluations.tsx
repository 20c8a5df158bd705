import { EvaluationBoard } from "@/evaluations/list/board";
import { NewEvaluationLink } from "@/evaluations/list/first-evaluation";
import type { Agent } from "../queries";

export function EvaluationsTab({ agent }: { agent: Agent }) {
  return <EvaluationBoard agentId={agent.id} action={<NewEvaluationLink agentId={agent.id} />} />;
}
