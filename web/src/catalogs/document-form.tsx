import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Schemas } from "@/api/client";
import { useFileLoader } from "@/evaluations/editor/file-loader";
import { Button } from "@/ui/button";
import { Actions, Form, FormError } from "@/ui/field";
import { TextBox } from "@/ui/text-box";
import { EXAMPLE } from "./example";
import { type CatalogDiff, preview } from "./queries";
import { Review, type Saving } from "./review";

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
  const review = useMutation({ mutationFn: preview, meta: { showsOwnError: true } });
  const diffs = review.data;

  const file = useFileLoader({
    noun: "Catalog",
    accept: ".yml,.yaml,.json",
    mostMiB: 4,
    onText(text, name) {
      onText(text, name);
      review.reset();
    },
  });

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
        onDrop={file.onDrop}
      />
      {review.error && <FormError error={review.error} />}
      {children}

      <div className="flex flex-wrap items-end justify-between gap-2">
        {file.button}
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
