import clsx from "clsx";
import { Paperclip, Play } from "lucide-react";
import { type ClipboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { MOD_KEY, submitOnModEnter } from "@/lib/hotkeys";
import { Kbd } from "@/ui/badge";
import { Button, IconButton } from "@/ui/button";
import { FormError } from "@/ui/field";
import { CancelRun } from "../detail/cancel";
import type { Run } from "../detail/queries";
import { ChosenFiles, useDrop, withAdded } from "./files";
import type { Outgoing } from "./sending";

type Props = {
  agentName: string;
  /** While a run is in flight the next message can be written, and not sent. */
  inFlight: Run | undefined;
  busy: boolean;
  /** Changes with the conversation, which brings the focus back. */
  place: string | undefined;
  onSend: (message: Outgoing) => Promise<unknown>;
  children: ReactNode;
};

/** What is being written lives here, so that typing draws nothing else again. */
export function Composer({ agentName, inFlight, busy, place, onSend, children }: Props) {
  const field = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const [prompt, setPrompt] = useState("");
  const [{ files, problem }, setFiles] = useState<ReturnType<typeof withAdded>>({ files: [] });
  const attach = (added: File[]) => setFiles((now) => withAdded(now.files, added));
  const dropping = useDrop(attach);
  const ready = !busy && (prompt.trim() !== "" || files.length > 0);

  // biome-ignore lint/correctness/useExhaustiveDependencies: it runs for each conversation
  useEffect(() => {
    // On a phone the keyboard would cover the conversation.
    if (matchMedia("(pointer: fine)").matches) field.current?.focus();
  }, [place]);

  async function send() {
    if (!ready) return;
    setPrompt("");
    setFiles({ files: [] });
    field.current?.focus();
    try {
      await onSend({ prompt, files });
    } catch (error) {
      setPrompt((since) => prompt + since);
      setFiles((since) => ({ files: [...files, ...since.files], problem: error as Error }));
    }
  }

  function paste(event: ClipboardEvent) {
    const { files: pasted, types } = event.clipboardData;
    // Cells copied from a spreadsheet come with a picture of themselves.
    if (!pasted.length || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    attach([...pasted]);
  }

  return (
    <form
      aria-label="New message"
      onSubmit={(event) => {
        event.preventDefault();
        void send();
      }}
      className={clsx(
        "rounded-xl border bg-surface shadow-control has-[textarea:focus]:border-accent",
        dropping ? "border-accent border-dashed bg-accent-wash!" : "border-line-strong",
      )}
    >
      <div className="space-y-2 px-2 pt-2 empty:hidden">
        {problem && <FormError error={problem} />}
        <ChosenFiles files={files} onRemove={(index) => setFiles({ files: files.toSpliced(index, 1) })} />
      </div>
      <textarea
        ref={field}
        aria-label="Message"
        dir="auto"
        value={prompt}
        placeholder={placeholder(agentName, dropping, inFlight)}
        onChange={(event) => setPrompt(event.target.value)}
        onKeyDown={submitOnModEnter}
        onPaste={paste}
        className="field-sizing-content block max-h-[35vh] min-h-14 w-full resize-none px-3 pt-2.5 outline-none"
      />
      <div className="flex flex-wrap items-center gap-1.5 p-2">
        <IconButton icon={Paperclip} label="Attach files" onClick={() => picker.current?.click()} />
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ target }) => {
            attach([...(target.files ?? [])]);
            target.value = "";
          }}
        />
        {children}
        <span className="ml-auto flex items-center gap-2">
          {inFlight ? (
            <CancelRun runId={inFlight.id} />
          ) : (
            <>
              <span className="flex max-md:hidden">
                <Kbd>{MOD_KEY} Enter</Kbd>
              </span>
              <Button type="submit" variant="primary" icon={Play} disabled={!ready}>
                Run
              </Button>
            </>
          )}
        </span>
      </div>
    </form>
  );
}

function placeholder(agentName: string, dropping: boolean, inFlight: Run | undefined): string {
  if (dropping) return "Drop the files to attach them";
  if (inFlight?.status === "awaiting_input") return "The run is waiting. Answer it above, or cancel it.";
  return `Message ${agentName}…`;
}
