import clsx from "clsx";
import { ScrollText, Sparkles, User, Wrench } from "lucide-react";
import type { ReactNode } from "react";

export const ROLES = {
  system: { label: "System", icon: ScrollText, style: "bg-hover text-muted" },
  user: { label: "User", icon: User, style: "bg-pressed text-ink" },
  assistant: { label: "Assistant", icon: Sparkles, style: "bg-accent-wash text-accent" },
  tool: { label: "Tool", icon: Wrench, style: "bg-hover text-muted" },
};

/** Who speaks in a turn of a conversation. The children stand beside the name. */
export function TurnHead({ as, children }: { as: keyof typeof ROLES; children?: ReactNode }) {
  const { label, icon: Icon, style } = ROLES[as];
  return (
    <div className="mb-1 flex h-6 items-center gap-2">
      <span className={clsx("grid size-5.5 shrink-0 place-items-center rounded-md", style)}>
        <Icon className="size-3" />
      </span>
      <span className="text-sm font-semibold">{label}</span>
      {children}
    </div>
  );
}

/** One part of a tool call. */
export function CallLine({ name, children }: { name: "Input" | "Result" | "Error"; children: ReactNode }) {
  return (
    <div className="flex gap-2 px-2.5 py-1.5">
      <span className="w-11 shrink-0 text-sm text-muted">{name}</span>
      <div className={clsx("min-w-0 flex-1 space-y-2", name === "Error" && "text-danger")}>{children}</div>
    </div>
  );
}
