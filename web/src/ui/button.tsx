import clsx from "clsx";
import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import { Tooltip } from "./tooltip";

const VARIANTS = {
  primary: "bg-accent-solid text-on-solid shadow-control hover:brightness-95 focus-visible:outline-offset-2",
  secondary: "border border-line-strong bg-raised text-ink shadow-control hover:bg-hover",
  ghost: "text-soft hover:bg-hover hover:text-ink aria-expanded:bg-hover",
  danger: "bg-danger-solid text-on-solid shadow-control hover:brightness-95 focus-visible:outline-offset-2",
};

const BASE =
  "inline-flex shrink-0 items-center justify-center gap-1.5 whitespace-nowrap rounded-md text-sm font-medium " +
  "disabled:pointer-events-none disabled:opacity-50 aria-pressed:bg-accent-wash aria-pressed:text-accent";

type Look = { variant?: keyof typeof VARIANTS; size?: "sm" | "md" };

/** For a link that should look like a button. */
export const buttonStyle = ({ variant = "secondary", size = "md" }: Look = {}): string =>
  clsx(BASE, VARIANTS[variant], size === "md" ? "h-7 px-2.5" : "h-6 px-2");

type Props = Omit<ComponentProps<"button">, "className"> & Look;

export function Button({ variant, size, icon: Icon, children, ...props }: Props & { icon?: LucideIcon }) {
  return (
    <button type="button" className={buttonStyle({ variant, size })} {...props}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

type IconProps = Props & { icon: LucideIcon; label: string };

export function IconButton({ variant = "ghost", size = "md", icon: Icon, label, ...props }: IconProps) {
  const style = clsx(BASE, VARIANTS[variant], size === "md" ? "size-7" : "size-6");
  return (
    <Tooltip content={label}>
      <button type="button" aria-label={label} className={style} {...props}>
        <Icon />
      </button>
    </Tooltip>
  );
}
