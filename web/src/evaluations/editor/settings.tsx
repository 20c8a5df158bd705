import type { Evaluation } from "../queries";

type Props = { evaluation: Evaluation; open: boolean; onOpenChange: (open: boolean) => void };

export function EvaluationSettings(_: Props) {
  return null;
}
