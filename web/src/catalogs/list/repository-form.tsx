import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Schemas } from "@/api/client";
import { RepositoryField } from "@/settings/integrations/repository-field";
import { Button } from "@/ui/button";
import { Actions, Field, Form } from "@/ui/field";
import { preview } from "../queries";
import { Review, type Saving } from "../review";

export type Place = { repository: string; ref: string; path: string };

type Props = {
  trial: Schemas["CatalogTrial"] & Place;
  onChange: (changes: Partial<Place>) => void;
  saving: Saving;
  onSave: () => void;
  cancel: ReactNode;
  children: ReactNode;
};

export function RepositoryForm({ trial, onChange, saving, onSave, cancel, children }: Props) {
  const review = useMutation({ mutationFn: preview, meta: { showsOwnError: true } });
  if (review.data) {
    return <Review diffs={review.data} action="Import" saving={saving} onSave={onSave} onBack={review.reset} />;
  }
  return (
    <Form onSubmit={() => review.mutate(trial)} error={review.error}>
      <RepositoryField value={trial.repository} onChange={(repository) => onChange({ repository })} />
      <Field
        label="Branch, tag or commit"
        placeholder="The default branch"
        value={trial.ref}
        onChange={(event) => onChange({ ref: event.target.value })}
      />
      <Field
        label="Path"
        placeholder=".pilothouse/evals"
        hint="One file, or a folder. Each .yml file directly in a folder becomes a catalog."
        value={trial.path}
        onChange={(event) => onChange({ path: event.target.value })}
      />
      {children}
      <Actions>
        {cancel}
        <Button type="submit" variant="primary" disabled={!trial.repository.trim() || review.isPending}>
          Review changes
        </Button>
      </Actions>
    </Form>
  );
}
