import { ConfirmDialog, Dialog } from "@/ui/dialog";
import { Field, Form, Submit } from "@/ui/field";
import { toast } from "@/ui/toast";
import { type Price, RATES, type Rates, useRemovePrice, useSavePrice } from "./queries";

type Props = { model: string; rates: Rates | undefined; onClose: () => void };

export function PriceDialog({ model, rates, onClose }: Props) {
  const saving = useSavePrice();

  function save(values: FormData) {
    const optional = (key: string) => (values.get(key) ? Number(values.get(key)) : null);
    const price = {
      model: model || String(values.get("model")),
      input: Number(values.get("input")),
      output: Number(values.get("output")),
      cached_input: optional("cached_input"),
      cache_write: optional("cache_write"),
    };
    saving.mutate(price, {
      onSuccess() {
        toast(`Saved the price of ${price.model}`);
        onClose();
      },
    });
  }

  return (
    <Dialog
      title={model ? `Price of ${model}` : "Add a price"}
      description="US dollars for a million tokens. Saving reprices past calls."
      onClose={onClose}
    >
      <Form error={saving.error} onSubmit={save}>
        {!model && <Field label="Model" name="model" required maxLength={200} hint="As your traces name it" />}
        <div className="grid grid-cols-2 gap-3">
          {RATES.map(({ key, label, required }) => (
            <Field
              key={key}
              label={label}
              name={key}
              type="number"
              min={0}
              max={1e6}
              step="any"
              required={required}
              placeholder={required ? undefined : "Same as input"}
              defaultValue={rates?.[key] ?? ""}
            />
          ))}
        </div>
        <Submit disabled={saving.isPending} onCancel={onClose}>
          {saving.isPending ? "Repricing…" : "Save price"}
        </Submit>
      </Form>
    </Dialog>
  );
}

export function RemovePriceDialog({ price, onClose }: { price: Price; onClose: () => void }) {
  const removal = useRemovePrice();
  return (
    <ConfirmDialog
      title={`Remove your price of ${price.model}?`}
      description="Its calls, past ones too, go back to the reported cost or the list price, or to having none."
      action="Remove"
      state={removal}
      onConfirm={() => removal.mutate(price, { onSuccess: onClose })}
      onClose={onClose}
    />
  );
}
