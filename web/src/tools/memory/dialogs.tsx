import { ConfirmDialog, Dialog } from "@/ui/dialog";
import { Field, Form, Submit } from "@/ui/field";
import { TextBox } from "@/ui/text-box";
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
      <Form error={saving.error} onSubmit={save}>
        <TextBox label="What to remember" name="content" required maxLength={4000} defaultValue={memory?.content} />
        <Field
          label="Category"
          name="category"
          maxLength={100}
          placeholder="None"
          defaultValue={memory?.category ?? ""}
        />
        <Submit onCancel={onClose} disabled={saving.isPending}>
          Save memory
        </Submit>
      </Form>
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
