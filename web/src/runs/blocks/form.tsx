import clsx from "clsx";
import { Check, ChevronDown } from "lucide-react";
import { type FormEvent, useId, useState } from "react";
import { Button } from "@/ui/button";
import { Checkbox, CONTROL } from "@/ui/field";
import { Frame, type OnAnswer, placed, useFirst } from "./frame";
import type { Shape } from "./shapes";

type Field = Shape<"form">["fields"][number];
type Live = { onAnswer?: OnAnswer };

/** The answer is the user's next message: the form's title, then a line for each field. */
export function FormBlock({ title, submit, fields, onAnswer }: Shape<"form"> & Live) {
  const [sent, setSent] = useState(false);

  function send(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    // Fields go by place, as a model may give two the same name, or one that shadows the form's own properties.
    const values = new FormData(event.currentTarget);
    const lines = fields.map(({ label, type }, place) => {
      const value = String(values.get(`field-${place}`) ?? "").trim();
      return `${label}: ${type === "checkbox" ? (value ? "yes" : "no") : value || "(left blank)"}`;
    });
    onAnswer?.([title, ...lines].filter(Boolean).join("\n"));
    setSent(true);
  }

  return (
    <div className="max-w-xl">
      <Frame title={title}>
        <form onSubmit={send} onChange={() => setSent(false)}>
          <fieldset disabled={!onAnswer} aria-label={title.trim() || "Form"} className="min-w-0">
            <div className={clsx("grid gap-3 px-3.5 pb-3.5 @md:grid-cols-2", title ? "pt-1.5" : "pt-3")}>
              {placed(fields).map(([field, place]) => (
                <FormField key={place} field={field} name={`field-${place}`} />
              ))}
            </div>
            <div className="flex items-center justify-end gap-3 rounded-b-lg border-t bg-sunken px-3.5 py-2">
              <span role="status" className="flex items-center gap-1 text-sm text-muted">
                {sent && <Check className="text-success" />}
                {sent && "Sent"}
              </span>
              <Button type="submit" variant={sent ? "secondary" : "primary"} title={submit}>
                <span className="max-w-44 truncate">{submit}</span>
              </Button>
            </div>
          </fieldset>
        </form>
      </Frame>
    </div>
  );
}

function FormField({ field: { type, label, placeholder, required, options }, name }: { field: Field; name: string }) {
  const shared = { id: useId(), name, required };
  const style = clsx(CONTROL, "px-2.5 disabled:bg-sunken disabled:shadow-none");
  const caption = (
    <>
      {label}
      {required && (
        <span aria-hidden className="text-danger">
          {" *"}
        </span>
      )}
    </>
  );
  if (type === "checkbox") {
    return (
      <div className="col-span-full flex items-center gap-2">
        <Checkbox {...shared} />
        <label htmlFor={shared.id} className="min-w-0">
          {caption}
        </label>
      </div>
    );
  }
  return (
    <div className={clsx("min-w-0 space-y-1", type === "textarea" && "col-span-full")}>
      <label htmlFor={shared.id} className="block text-sm font-medium text-soft">
        {caption}
      </label>
      {type === "textarea" ? (
        <textarea
          {...shared}
          placeholder={placeholder}
          className={clsx(style, "field-sizing-content block max-h-48 min-h-16 resize-none py-1.5")}
        />
      ) : type === "select" ? (
        <span className="relative flex items-center">
          <select
            {...shared}
            className={clsx(style, "h-8 appearance-none truncate pr-7 has-[[value='']:checked]:text-muted")}
          >
            <option value="">{placeholder || "Choose…"}</option>
            {placed(options).map(([option, place]) => (
              <option key={place} value={option.value} className="text-ink">
                {option.label}
              </option>
            ))}
          </select>
          <ChevronDown className="pointer-events-none absolute right-2 text-muted" />
        </span>
      ) : (
        <input
          {...shared}
          type={type}
          step={type === "number" ? "any" : undefined}
          placeholder={placeholder}
          autoComplete="off"
          className={clsx(style, "h-8")}
        />
      )}
    </div>
  );
}

export function ChoicesBlock({ prompt, options, onAnswer }: Shape<"choices"> & Live) {
  const [chosen, setChosen] = useState<number>();
  const [shown, more] = useFirst(options, 24);
  return (
    <fieldset disabled={!onAnswer} className="min-w-0 wrap-anywhere">
      <legend dir="auto" className={prompt.trim() ? "mb-2 font-medium" : "sr-only"}>
        {prompt.trim() || "Choices"}
      </legend>
      <div className="flex flex-wrap gap-2">
        {placed(shown).map(([{ label }, place]) => (
          <button
            key={place}
            type="button"
            aria-pressed={place === chosen}
            onClick={() => {
              setChosen(place);
              onAnswer?.(label);
            }}
            className="min-h-7.5 max-w-full rounded-2xl border border-line-strong bg-raised px-3 py-1 text-left text-sm font-medium shadow-control enabled:hover:border-accent enabled:hover:text-accent disabled:text-muted disabled:shadow-none aria-pressed:border-accent/40 aria-pressed:bg-accent-wash aria-pressed:text-accent"
          >
            {label}
          </button>
        ))}
      </div>
      {more}
    </fieldset>
  );
}
