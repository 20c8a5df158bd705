import clsx from "clsx";
import { type ComponentProps, useId } from "react";
import { CONTROL, Labelled } from "./field";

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
    <Labelled id={id} label={label} hint={hint} invalid={Boolean(props["aria-invalid"])}>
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
    </Labelled>
  );
}
