import type { Evaluation, RunSummary, Selection } from "../queries";

type Props = {
  evaluation: Evaluation;
  selection?: Selection;
  open: boolean;
  onOpenChange: (open: boolean) => void;
  onStarted: (run: RunSummary) => void;
};

export function RunDialog(_: Props) {
  return null;
}
