import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Popover } from "./popover";

type Props = { name: string; value: string; editor: (close: () => void) => ReactNode; onRemove: () => void };

/** A filter in force: click it to change it, or its cross to remove it. */
export function Chip({ name, value, editor, onRemove }: Props) {
  const trigger = (
    <button
      type="button"
      title={`${name} ${value}`}
      className="flex min-w-0 items-center gap-1.5 rounded-l-md pr-1.5 pl-2 hover:bg-hover"
    >
      <span className="max-w-48 shrink-0 truncate text-muted">{name}</span>{" "}
      <span className="max-w-64 truncate font-medium">{value}</span>
    </button>
  );
  return (
    <span className="inline-flex h-6 max-w-full rounded-md border border-line-strong bg-sunken text-sm">
      <Popover label={`Change the ${name} filter`} trigger={trigger}>
        {editor}
      </Popover>
      <button
        type="button"
        aria-label={`Remove the ${name} filter`}
        onClick={onRemove}
        className="rounded-r-md border-l px-1.25 text-muted hover:bg-hover hover:text-ink"
      >
        <X className="size-3" />
      </button>
    </span>
  );
}
