import type { LucideIcon } from "lucide-react";

type Props<T> = {
  label: string;
  value: string;
  options: readonly { value: T; label: string; icon?: LucideIcon }[];
  onChange: (value: T) => void;
};

export function Segmented<T extends string>({ label, value, options, onChange }: Props<T>) {
  return (
    <fieldset aria-label={label} className="inline-flex h-7 shrink-0 rounded-md bg-hover p-0.5">
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          aria-pressed={option.value === value}
          onClick={() => onChange(option.value)}
          className="flex items-center gap-1.5 rounded-[5px] px-2.5 text-sm font-medium text-muted ring-line-strong hover:text-ink aria-pressed:bg-surface aria-pressed:text-ink aria-pressed:ring-1"
        >
          {option.icon && <option.icon />}
          {option.label}
        </button>
      ))}
    </fieldset>
  );
}
