import { useState } from "react";
import { changesOf, type NamedValue, NamedValues } from "@/tools/mcp/values";
import { ConfirmDialog, Dialog } from "@/ui/dialog";
import { Field, Form, Submit } from "@/ui/field";
import { type Target, useRemoveTarget, useSaveTarget } from "./queries";

type Props = { agentId: string; onClose: () => void };

export function EndpointDialog({ agentId, target, onClose }: Props & { target: Target | null }) {
  const savedNames = target?.header_names ?? [];
  const [rows, setRows] = useState<NamedValue[]>(savedNames.map((name, id) => ({ id, name, value: "", saved: true })));
  const saving = useSaveTarget(agentId);
  const save = (form: FormData) =>
    saving.mutate({ url: String(form.get("url")), headers: changesOf(rows, savedNames) }, { onSuccess: onClose });
  return (
    <Dialog title={target ? "Change the endpoint" : "Add an endpoint"} onClose={onClose}>
      <Form error={saving.error} onSubmit={save}>
        <Field
          label="URL"
          name="url"
          type="url"
          required
          placeholder="https://staging.example.com/answer"
          hint="Its tools really run, so a staging copy is best"
          defaultValue={target?.url ?? ""}
        />
        <NamedValues noun="Header" rows={rows} onChange={setRows} />
        <Submit disabled={saving.isPending} onCancel={onClose}>
          Save
        </Submit>
      </Form>
    </Dialog>
  );
}

export function RemoveDialog({ agentId, onClose }: Props) {
  const removal = useRemoveTarget(agentId);
  return (
    <ConfirmDialog
      title="Remove the target?"
      description="Its saved headers are deleted. The agent’s evaluations stay, and cannot run until it has another."
      action="Remove"
      state={removal}
      onConfirm={() => removal.mutate(undefined, { onSuccess: onClose })}
      onClose={onClose}
    />
  );
}
