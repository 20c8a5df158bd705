import type { ComponentProps } from "react";

/** A setting that is on or off. Put it in a label, or give it an `aria-label`. */
export function Switch({ checked, ...props }: Omit<ComponentProps<"input">, "className"> & { checked: boolean }) {
  return (
    <span className="relative inline-flex shrink-0 items-center has-disabled:opacity-60">
      <input
        type="checkbox"
        role="switch"
        checked={checked}
        aria-checked={checked}
        className="peer h-4 w-7 appearance-none rounded-full bg-muted/60 checked:bg-accent-solid focus-visible:outline-offset-1 enabled:cursor-pointer"
        {...props}
      />
      <span className="pointer-events-none absolute left-0.5 size-3 rounded-full bg-on-solid shadow-control transition-transform peer-checked:translate-x-3" />
    </span>
  );
}
