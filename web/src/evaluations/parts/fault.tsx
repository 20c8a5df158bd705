import type { Schemas } from "@/api/client";
import { formatCount } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { inWords } from "./format";

export type Fault = Schemas["Diagnosis"]["fault"];

export const FAULT_MEANINGS: Record<Fault, string> = {
  run_error: "The replay raised, or the model returned nothing",
  tool_error: "A tool that the agent called returned an error",
  missing_capability: "The agent said that no tool covers the task",
  expected_tool_not_called: "The agent called none of the tools that the scenario expects",
  ungrounded_answer: "The agent stated specifics without calling a tool",
  forbidden_content: "The answer holds something that the scenario forbids",
  missing_content: "The answer lacks something that the scenario expects",
  low_quality: "The criteria scored the answer below the pass mark",
};

export function FaultBadge({ fault, count }: { fault: string; count?: number }) {
  return (
    <Badge tone="danger" title={FAULT_MEANINGS[fault as Fault]}>
      {inWords(fault)}
      {count !== undefined && ` × ${formatCount(count)}`}
    </Badge>
  );
}
