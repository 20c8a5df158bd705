import { Button } from "@/ui/button";
import { Actions, Form, FormError } from "@/ui/field";
import { Changes } from "./changes";
import type { CatalogDiff } from "./queries";

export type Saving = { isPending: boolean; error: Error | null; reset: () => void };

type Props = { diffs: CatalogDiff[]; action: string; saving: Saving; onSave: () => void; onBack: () => void };

export function Review({ diffs, action, saving, onSave, onBack }: Props) {
  function back() {
    onBack();
    saving.reset();
  }
  return (
    <Form onSubmit={onSave}>
      {diffs.map((diff) => (
        <Changes key={diff.key} diff={diff} />
      ))}
      {saving.error && <FormError error={saving.error} />}
      <Actions>
        <Button autoFocus onClick={back}>
          Back
        </Button>
        <Button type="submit" variant="primary" disabled={saving.isPending}>
          {action}
        </Button>
      </Actions>
    </Form>
  );
}
