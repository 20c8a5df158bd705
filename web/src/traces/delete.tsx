import { useIsMutating, useMutation, useQueryClient } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { api } from "@/api/client";
import { useCan } from "@/api/console";
import { chunks } from "@/lib/collections";
import { plural } from "@/lib/format";
import { Button } from "@/ui/button";
import { ConfirmDialog } from "@/ui/dialog";
import { Progress } from "@/ui/states";
import { toast } from "@/ui/toast";
import { ingestStatusQuery } from "./queries";
import { IDS_PER_REQUEST, type Target } from "./target";

/** Deletes a batch at a time, and yields how many went. */
async function* deleteInBatches(target: Target): AsyncGenerator<number> {
  const filters =
    "ids" in target ? chunks(target.ids, IDS_PER_REQUEST).map((trace_id) => ({ trace_id })) : [target.filter];
  for (const query of filters) {
    for (let more = true; more; ) {
      const batch = await api.delete("/api/traces", { query });
      more = batch.more;
      yield batch.deleted;
    }
  }
}

const mutationKey = ["delete-traces"];

export const useIsDeleting = () => useIsMutating({ mutationKey }) > 0;

type Props = { target: Target; title: string; details?: ReactNode; onDeleted: () => unknown };

export function DeleteTraces(props: Props) {
  const [asking, setAsking] = useState(false);
  if (!useCan("delete_traces")) return null;
  return (
    <>
      <Button icon={Trash2} onClick={() => setAsking(true)}>
        Delete
      </Button>
      {asking && <DeleteDialog {...props} onClose={() => setAsking(false)} />}
    </>
  );
}

function DeleteDialog({ target, title, details, onDeleted, onClose }: Props & { onClose: () => void }) {
  const client = useQueryClient();
  const cancelled = useRef(false);
  const [deleted, setDeleted] = useState(0);

  const deletion = useMutation({
    mutationKey,
    meta: { showsOwnError: true },
    async mutationFn() {
      let count = deleted;
      for await (const batch of deleteInBatches(target)) {
        count += batch;
        setDeleted(count);
        if (cancelled.current) break;
      }
      return count;
    },
    async onSuccess(count) {
      toast(`${cancelled.current ? "Stopped after deleting" : "Deleted"} ${plural(count, "trace")}`);
      onClose();
      client.removeQueries({ queryKey: ["trace-list"], type: "inactive" });
      await onDeleted();
      client.removeQueries({ queryKey: ["trace"] });
      void client.invalidateQueries(ingestStatusQuery);
    },
  });

  function cancel() {
    if (deletion.isPending) cancelled.current = true;
    else onClose();
  }

  return (
    <ConfirmDialog
      title={title}
      description="Spans, messages, files, thumbs and notes go too, and the metrics no longer count them. This cannot be undone."
      action="Delete"
      state={deletion}
      onConfirm={() => deletion.mutate()}
      onClose={cancel}
    >
      {details}
      {deletion.isPending && (
        <Progress
          label={`${plural(deleted, "trace")} deleted so far`}
          done={deleted}
          total={"ids" in target ? target.ids.length : undefined}
        />
      )}
    </ConfirmDialog>
  );
}
