import { Square } from "lucide-react";
import { Button } from "@/ui/button";
import { useCancel } from "./queries";

export function CancelRun({ runId }: { runId: string }) {
  const cancel = useCancel(runId);
  return (
    // It takes the place of Run, and so would get the second click of a double one.
    <Button icon={Square} disabled={cancel.isPending} onClick={(event) => event.detail < 2 && cancel.mutate()}>
      <span>
        Cancel<span className="max-sm:sr-only"> run</span>
      </span>
    </Button>
  );
}
