import clsx from "clsx";
import { type ComponentProps, useId } from "react";
import { CONTROL } from "./field";

type Props = Omit<ComponentProps<"textarea">, "className"> & {
  label: string;
  hint?: string;
  tall?: boolean;
  code?: boolean;
};

/** A labelled field for a document, such as a prompt. It grows with its text. */
export function TextBox({ label, hint, tall, code, ...props }: Props) {
  const id = useId();
  return (
    <div className="min-w-0 space-y-1">
      <label htmlFor={id} className="block text-sm font-medium text-soft">
        {label}
      </label>
      <textarea
        id={id}
        aria-describedby={hint && `${id}-hint`}
        spellCheck={!code}
        className={clsx(
          CONTROL,
          "field-sizing-content block max-h-[60vh] resize-y px-2.5 py-1.5 read-only:bg-sunken",
          tall ? "min-h-44" : "min-h-16",
          code && "font-mono text-sm",
        )}
        {...props}
      />
      {hint && (
        <p id={`${id}-hint`} className={clsx("text-sm", props["aria-invalid"] ? "text-danger" : "text-muted")}>
          {hint}
        </p>
      )}
    </div>
  );
}
