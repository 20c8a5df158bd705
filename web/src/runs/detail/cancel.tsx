import { Square } from "lucide-react";
import { Button } from "@/ui/button";
import { useCancel } from "./queries";

export function CancelRun({ runId }: { runId: string }) {
  const cancel = useCancel(runId);
  return (
    <Button icon={Square} disabled={cancel.isPending} onClick={() => cancel.mutate()}>
      Cancel run
    </Button>
  );
}
