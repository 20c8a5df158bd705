import { useState } from "react";
import { useConsole } from "@/api/console";
import { toggled } from "@/lib/collections";
import { Dialog } from "@/ui/dialog";
import { Checkbox, Field, Form, Submit } from "@/ui/field";
import { ShownOnceDialog } from "@/ui/shown-once";
import { useCreateKey } from "./queries";

export function NewKeyDialog({ onClose }: { onClose: () => void }) {
  const { scopes } = useConsole();
  const creation = useCreateKey();
  const [chosen, setChosen] = useState(new Set(scopes.filter((scope) => scope.default).map((scope) => scope.name)));

  if (creation.data) {
    return (
      <ShownOnceDialog
        title="Copy your key"
        description="This is the only time that it is shown. If you lose it, revoke it and make another."
        secret={creation.data.token}
        label="Copy the key"
        onClose={onClose}
      />
    );
  }

  return (
    <Dialog title="New API key" onClose={onClose}>
      <Form
        error={creation.error}
        onSubmit={(values) => creation.mutate({ name: String(values.get("name")), scopes: [...chosen] })}
      >
        <Field label="Name" name="name" required maxLength={100} placeholder="support-bot in production" />
        <fieldset>
          <legend className="mb-1 text-sm font-medium text-soft">Scopes</legend>
          <div className="divide-y rounded-md border">
            {scopes.map(({ name, description }) => (
              // biome-ignore lint/a11y/noLabelWithoutControl: Checkbox renders the input
              <label key={name} className="flex cursor-pointer items-center gap-2.5 px-2.5 py-1.5 hover:bg-sunken">
                <Checkbox checked={chosen.has(name)} onChange={() => setChosen(toggled(chosen, name))} />
                <span className="text-sm">
                  <code className="block font-medium">{name}</code>
                  <span className="text-muted">{description}</span>
                </span>
              </label>
            ))}
          </div>
        </fieldset>
        <Submit disabled={creation.isPending || !chosen.size} onCancel={onClose}>
          Create key
        </Submit>
      </Form>
    </Dialog>
  );
}
