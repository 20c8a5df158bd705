import { useMutation } from "@tanstack/react-query";
import { FileUp } from "lucide-react";
import { type ReactNode, useRef } from "react";
import type { Schemas } from "@/api/client";
import { Button } from "@/ui/button";
import { Actions, Form, FormError } from "@/ui/field";
import { TextBox } from "@/ui/text-box";
import { toast } from "@/ui/toast";
import { EXAMPLE } from "./example";
import { type CatalogDiff, preview } from "./queries";
import { Review, type Saving } from "./review";

const LARGEST_FILE = 4 * 1024 * 1024;

type Props = {
  trial: Schemas["CatalogTrial"] & { document: string };
  onText: (text: string, fileName?: string) => void;
  action: string;
  saving: Saving;
  onSave: (diffs: CatalogDiff[]) => void;
  cancel: ReactNode;
  children?: ReactNode;
};

/** A catalog's document, then what it would change. Nothing is saved before that has been on the screen. */
export function DocumentForm({ trial, onText, action, saving, onSave, cancel, children }: Props) {
  const chooser = useRef<HTMLInputElement>(null);
  const review = useMutation({ mutationFn: preview, meta: { showsOwnError: true } });
  const diffs = review.data;

  async function load(file: File | undefined) {
    if (!file) return;
    if (file.size > LARGEST_FILE) return toast(`${file.name} is over 4 MiB, the limit for a catalog.`, "danger");
    try {
      onText(new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer()), file.name);
      review.reset();
    } catch {
      toast(`${file.name} is not UTF-8 text. Save it as UTF-8.`, "danger");
    }
  }

  if (diffs) {
    return <Review diffs={diffs} action={action} saving={saving} onSave={() => onSave(diffs)} onBack={review.reset} />;
  }
  return (
    <Form onSubmit={() => review.mutate(trial)}>
      <TextBox
        label="Document"
        autoFocus
        code
        tall
        wrap="off"
        placeholder={EXAMPLE}
        aria-invalid={review.isError}
        value={trial.document}
        onChange={(event) => onText(event.target.value)}
        onDrop={(event) => {
          if (event.dataTransfer.files.length) event.preventDefault();
          void load(event.dataTransfer.files[0]);
        }}
      />
      {review.error && <FormError error={review.error} />}
      {children}
      <input
        ref={chooser}
        type="file"
        hidden
        aria-label="Catalog file"
        accept=".yml,.yaml,.json"
        onChange={({ target }) => {
          void load(target.files?.[0]);
          target.value = "";
        }}
      />
      <div className="flex flex-wrap items-end justify-between gap-2">
        <Button icon={FileUp} onClick={() => chooser.current?.click()}>
          Load a file
        </Button>
        <Actions>
          {cancel}
          <Button type="submit" variant="primary" disabled={!trial.document.trim() || review.isPending}>
            Review changes
          </Button>
        </Actions>
      </div>
    </Form>
  );
}
