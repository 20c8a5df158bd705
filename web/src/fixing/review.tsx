import { useQuery } from "@tanstack/react-query";
import { codeSessionQuery } from "@/sandboxes/code/queries";
import { DiffView } from "@/sandboxes/publishing/diff-view";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { Actions, FormError } from "@/ui/field";
import { Loaded } from "@/ui/states";
import { type Fix, useVerify } from "./queries";

export function ReviewDialog({ fix, onClose }: { fix: Fix; onClose: () => void }) {
  const query = useQuery(codeSessionQuery(fix.sandbox.id, fix.code_session.id));
  const verify = useVerify(fix);
  return (
    <Dialog
      layout="review"
      title="Review the diff"
      description="All that the checkout has changed, less files that the repository ignores. Go on only if it is safe to run on the console's machine."
      onClose={onClose}
    >
      <Loaded query={query}>{({ diff }) => <DiffView diff={diff ?? ""} />}</Loaded>
      {verify.error && <FormError error={verify.error} />}
      <Actions>
        <Button onClick={onClose}>Not now</Button>
        <Button
          variant="primary"
          disabled={!query.data?.diff || verify.isPending}
          onClick={() => verify.mutate({ diff_seen: true })}
        >
          Run it and verify
        </Button>
      </Actions>
    </Dialog>
  );
}
