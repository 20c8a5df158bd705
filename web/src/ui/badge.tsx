import clsx from "clsx";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { TONE_TEXT, TONE_WASH, type Tone } from "./tone";

type Props = { tone?: Tone; icon?: LucideIcon; title?: string; children: ReactNode };

export function Badge({ tone = "neutral", icon: Icon, title, children }: Props) {
  const layout = "inline-flex h-5 max-w-full shrink-0 items-center gap-1 rounded px-1.5 text-xs font-medium";
  return (
    <span title={title} className={clsx(layout, TONE_WASH[tone], TONE_TEXT[tone])}>
      {Icon && <Icon className="size-3" />}
      <span className="truncate">{children}</span>
    </span>
  );
}

export function Dot({ tone, pulse }: { tone: Tone; pulse?: boolean }) {
  return (
    <span className={clsx("size-1.5 shrink-0 rounded-full bg-current", TONE_TEXT[tone], pulse && "animate-shimmer")} />
  );
}

export function Kbd({ children }: { children: ReactNode }) {
  return (
    <kbd className="inline-flex h-4.5 min-w-4.5 items-center justify-center rounded border bg-sunken px-1 font-sans text-xs text-muted">
      {children}
    </kbd>
  );
}
