import { useMutation, useQueryClient } from "@tanstack/react-query";
import clsx from "clsx";
import { MessageSquarePlus, Trash2 } from "lucide-react";
import { createContext, use, useState } from "react";
import { api } from "@/api/client";
import { submitOnModEnter } from "@/lib/hotkeys";
import { Button, IconButton } from "@/ui/button";
import { ConfirmDialog, Dialog } from "@/ui/dialog";
import { CONTROL, Form, Submit } from "@/ui/field";
import { Segmented } from "@/ui/segmented";
import type { Editing } from "../conversation/transcript";
import type { Message } from "../conversation/turns";
import { rereadMessages } from "./queries";

const MESSAGE = "/api/interactions/{interaction_id}/messages/{message_id}";
const ROLES = [
  { value: "user", label: "User" },
  { value: "assistant", label: "Assistant" },
] as const;

export const ConversationId = createContext("");
export const EDITING: Editing = { Editor, Delete };

const usePath = (message: Message) => ({ interaction_id: use(ConversationId), message_id: String(message.id) });

function useChange<Given = void>(change: (given: Given) => Promise<unknown>, onDone: () => void) {
  const client = useQueryClient();
  return useMutation({
    mutationFn: change,
    onSuccess: () => rereadMessages(client).then(onDone),
    meta: { showsOwnError: true },
  });
}

function focusAtEnd(field: HTMLTextAreaElement | null): void {
  field?.focus();
  field?.setSelectionRange(field.value.length, field.value.length);
}

function Content({ text, onClose }: { text?: string; onClose: () => void }) {
  return (
    <textarea
      ref={focusAtEnd}
      name="content"
      aria-label="Text of the message"
      dir="auto"
      required
      defaultValue={text}
      onKeyDown={(event) => (event.key === "Escape" ? onClose() : submitOnModEnter(event))}
      className={clsx(CONTROL, "field-sizing-content block max-h-[50vh] min-h-20 resize-none px-2.5 py-1.5")}
    />
  );
}

function Editor({ message, onClose }: { message: Message; onClose: () => void }) {
  const path = usePath(message);
  const save = useChange((content: string) => api.patch(MESSAGE, { path, body: { content } }), onClose);
  return (
    <Form error={save.error} onSubmit={(values) => save.mutate(String(values.get("content")))}>
      <Content text={message.content} onClose={onClose} />
      <Submit
        aside="Later runs read the new text. Past traces keep the old."
        onCancel={onClose}
        disabled={save.isPending}
      >
        Save
      </Submit>
    </Form>
  );
}

function Delete({ message }: { message: Message }) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <IconButton size="sm" icon={Trash2} label="Delete the message" onClick={() => setAsking(true)} />
      {asking && <ConfirmDelete message={message} onClose={() => setAsking(false)} />}
    </>
  );
}

function ConfirmDelete({ message, onClose }: { message: Message; onClose: () => void }) {
  const path = usePath(message);
  const remove = useChange(() => api.delete(MESSAGE, { path }), onClose);
  const calls = message.tool_calls.length ? ", with its tool calls and their results" : "";
  return (
    <ConfirmDialog
      title="Delete this message?"
      description={`It leaves the conversation${calls}, so later runs will not read it. Past traces keep it.`}
      action="Delete"
      state={remove}
      onConfirm={() => remove.mutate()}
      onClose={onClose}
    >
      {message.content && (
        <p className="line-clamp-3 border-l-2 pl-3 text-muted wrap-anywhere">{message.content.slice(0, 400)}</p>
      )}
    </ConfirmDialog>
  );
}

type SeedProps = { conversation: () => Promise<string>; lastRole: Message["role"] | undefined };

export function AddMessage(props: SeedProps) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button icon={MessageSquarePlus} onClick={() => setOpen(true)}>
        <span className="max-sm:sr-only">Add message</span>
      </Button>
      {open && <Seed {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

function Seed({ conversation, lastRole, onClose }: SeedProps & { onClose: () => void }) {
  const [role, setRole] = useState<"user" | "assistant">(lastRole === "user" ? "assistant" : "user");
  const add = useChange(async (content: string) => {
    const path = { interaction_id: await conversation() };
    await api.post("/api/interactions/{interaction_id}/messages", { path, body: { role, content } });
  }, onClose);
  return (
    <Dialog
      title="Add a message"
      description="It joins the history that the next run reads. Nothing runs now."
      onClose={onClose}
    >
      <Form error={add.error} onSubmit={(values) => add.mutate(String(values.get("content")))}>
        <Segmented label="Said by" value={role} options={ROLES} onChange={setRole} />
        <Content onClose={onClose} />
        <Submit onCancel={onClose} disabled={add.isPending}>
          Add
        </Submit>
      </Form>
    </Dialog>
  );
}
