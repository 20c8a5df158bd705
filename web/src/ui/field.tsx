import clsx from "clsx";
import { Check, ChevronDown } from "lucide-react";
import { type ComponentProps, type FormEvent, type ReactNode, useId } from "react";
import { Button } from "./button";
import { SECRET } from "./secret";
import { ServerMessage } from "./server-message";

export const CONTROL = "w-full min-w-0 rounded-md border border-line-strong bg-surface shadow-control";

type Bare<Tag extends "input" | "textarea" | "select"> = Omit<ComponentProps<Tag>, "className">;

type LabelledProps = { id: string; label: ReactNode; hint?: ReactNode; invalid?: boolean; children: ReactNode };

/** A label over the control with this `id`, and under it a hint with the id `ID-hint`. */
export function Labelled({ id, label, hint, invalid, children }: LabelledProps) {
  return (
    <div className="relative min-w-0 space-y-1">
      <label htmlFor={id} className="block text-sm font-medium text-soft">
        {label}
      </label>
      {children}
      {hint && (
        <div
          id={`${id}-hint`}
          className={clsx("text-sm wrap-anywhere empty:hidden", invalid ? "text-danger" : "text-muted")}
        >
          {hint}
        </div>
      )}
    </div>
  );
}

export function Field({ label, hint, ...props }: Bare<"input"> & { label: string; hint?: string }) {
  const id = useId();
  return (
    <Labelled id={id} label={label} hint={hint}>
      <input
        id={id}
        aria-describedby={hint && `${id}-hint`}
        autoComplete="off"
        className={clsx(CONTROL, "h-8 px-2.5 read-only:bg-sunken")}
        {...(props.type === "password" && SECRET)}
        {...props}
      />
    </Labelled>
  );
}

export function TextArea({ label, ...props }: Bare<"textarea"> & { label: string }) {
  const style = clsx(CONTROL, "field-sizing-content block max-h-40 min-h-7 resize-none px-2.5 py-0.75");
  return <textarea aria-label={label} rows={1} className={style} {...props} />;
}

export function Select({ label, ...props }: Bare<"select"> & { label: string }) {
  return (
    <span className="relative inline-flex max-w-44 items-center">
      <select
        aria-label={label}
        className="h-7 w-full appearance-none truncate rounded-md border border-line-strong bg-raised pr-7 pl-2.5 text-sm font-medium shadow-control hover:bg-hover"
        {...props}
      />
      <ChevronDown className="pointer-events-none absolute right-2 text-muted" />
    </span>
  );
}

/** A choice in a form, labelled and sized like a `Field`. */
export function SelectField({ label, ...props }: Bare<"select"> & { label: string }) {
  const id = useId();
  return (
    <Labelled id={id} label={label}>
      <ChevronDown className="pointer-events-none absolute top-7.75 right-2 text-muted" />
      <select id={id} className={clsx(CONTROL, "block h-8 appearance-none truncate pr-7 pl-2.5")} {...props} />
    </Labelled>
  );
}

export function Checkbox(props: Bare<"input">) {
  return (
    <span className="relative grid size-3.5 shrink-0 place-items-center">
      <input
        type="checkbox"
        className="peer size-3.5 cursor-pointer appearance-none rounded border border-muted/60 bg-surface checked:border-accent-solid checked:bg-accent-solid hover:border-accent focus-visible:outline-offset-1"
        {...props}
      />
      <Check
        strokeWidth={3.5}
        className="pointer-events-none invisible absolute size-2.5 text-on-solid peer-checked:visible"
      />
    </span>
  );
}

export function CheckField({ children, ...props }: Bare<"input">) {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: Checkbox renders the input
    <label className="flex w-fit cursor-pointer items-center gap-2 text-sm text-soft">
      <Checkbox {...props} />
      {children}
    </label>
  );
}

type FormProps = { onSubmit: (values: FormData) => void; error?: Error | null; children: ReactNode };

/** Fields are read by name when it is sent, and the server's refusal shows above them. */
export function Form({ onSubmit, error, children }: FormProps) {
  const submit = (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault();
    // React hands a submit on through a dialog's portal, to any form that the dialog was opened from.
    event.stopPropagation();
    onSubmit(new FormData(event.currentTarget));
  };
  return (
    <form onSubmit={submit} className="space-y-3">
      {error && <FormError error={error} />}
      {children}
    </form>
  );
}

export function FormError({ error }: { error: Error }) {
  return (
    <p role="alert" className="rounded-md bg-danger-wash px-2.5 py-1.5 text-sm text-danger">
      <ServerMessage text={error.message} />
    </p>
  );
}

export function Actions({ children }: { children: ReactNode }) {
  return <div className="flex items-center justify-end gap-2 pt-1">{children}</div>;
}

type SubmitProps = Omit<ComponentProps<typeof Button>, "type" | "variant"> & {
  onCancel?: () => void;
  /** A note or a lesser button, at the row's other end. */
  aside?: ReactNode;
};

/** A form's last row: the button that sends it, with Cancel before it. */
export function Submit({ onCancel, aside, ...button }: SubmitProps) {
  return (
    <Actions>
      {aside && <div className="min-w-0 flex-1 text-sm text-muted">{aside}</div>}
      {onCancel && (
        <Button size={button.size} onClick={() => onCancel()}>
          Cancel
        </Button>
      )}
      <Button type="submit" variant="primary" {...button} />
    </Actions>
  );
}
