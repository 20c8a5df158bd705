import { useMutation } from "@tanstack/react-query";
import { ClipboardCopy } from "lucide-react";
import { useState } from "react";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { Actions } from "@/ui/field";
import { TextBox } from "@/ui/text-box";
import { toast } from "@/ui/toast";
import { pathOf, type Run, readFixPrompt } from "./queries";

export function CopyFixPrompt({ run, item, model }: { run: Run; item: number; model: string | undefined }) {
  const [uncopied, setUncopied] = useState<string | null>(null);
  const copy = useMutation({ mutationFn: (copying: Promise<void>) => copying });

  // Safari allows a write only within the click, so the clipboard is given the text as a promise.
  async function write() {
    const brief = readFixPrompt(pathOf(run), item, model);
    try {
      await navigator.clipboard.write([new ClipboardItem({ "text/plain": brief })]);
      toast("Copied. Paste it into your coding agent.");
    } catch {
      // A console served over plain HTTP has no clipboard.
      setUncopied(await brief);
    }
  }

  return (
    <>
      <Button icon={ClipboardCopy} disabled={copy.isPending} onClick={() => copy.mutate(write())}>
        Copy fix prompt
      </Button>
      {uncopied !== null && (
        <Dialog
          title="Fix prompt"
          description="The browser did not allow copying. Copy it from here."
          layout="wide"
          onClose={() => setUncopied(null)}
        >
          <TextBox code readOnly label="Markdown" value={uncopied} onFocus={(event) => event.target.select()} />
          <Actions>
            <Button onClick={() => setUncopied(null)}>Close</Button>
          </Actions>
        </Dialog>
      )}
    </>
  );
}
