import clsx from "clsx";
import { Button } from "@/ui/button";
import { ConfirmDialog, Dialog } from "@/ui/dialog";
import { Actions, CONTROL, Field, Form } from "@/ui/field";
import { type Memory, useDeleteMemory, useSaveMemory } from "./queries";

type Props = { agentId: string; onClose: () => void };

export function MemoryDialog({ agentId, memory, onClose }: Props & { memory: Memory | undefined }) {
  const saving = useSaveMemory(agentId, memory?.id);
  const save = (form: FormData) =>
    saving.mutate(
      { content: String(form.get("content")), category: String(form.get("category")) },
      { onSuccess: onClose },
    );
  return (
    <Dialog
      title={memory ? "Edit a memory" : "Add a memory"}
      description="The agent reads it the next time that it recalls, in any conversation."
      onClose={onClose}
    >
      {/* React hands a submit on through the portal, to the agent's own form. */}
      <div onSubmit={(event) => event.stopPropagation()}>
        <Form error={saving.error} onSubmit={save}>
          <label className="block space-y-1">
            <span className="block text-sm font-medium text-soft">What to remember</span>
            <textarea
              name="content"
              required
              rows={5}
              maxLength={4000}
              defaultValue={memory?.content}
              className={clsx(CONTROL, "block px-2.5 py-1.5")}
            />
          </label>
          <Field
            label="Category"
            name="category"
            maxLength={100}
            placeholder="None"
            defaultValue={memory?.category ?? ""}
          />
          <Actions>
            <Button onClick={onClose}>Cancel</Button>
            <Button type="submit" variant="primary" disabled={saving.isPending}>
              Save memory
            </Button>
          </Actions>
        </Form>
      </div>
    </Dialog>
  );
}

export function ForgetDialog({ agentId, memory, onClose }: Props & { memory: Memory }) {
  const deletion = useDeleteMemory(agentId);
  return (
    <ConfirmDialog
      title="Delete this memory?"
      description="The agent will no longer recall it. Conversations in which it came up stay as they are."
      action="Delete"
      state={deletion}
      onConfirm={() => deletion.mutate(memory.id, { onSuccess: onClose })}
      onClose={onClose}
    >
      <p className="line-clamp-4 border-l-2 pl-3 text-soft wrap-anywhere">{memory.content}</p>
    </ConfirmDialog>
  );
}
