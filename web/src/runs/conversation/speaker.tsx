import clsx from "clsx";
import { ScrollText, Sparkles, User, Wrench } from "lucide-react";
import type { ReactNode } from "react";
import { Fold } from "@/ui/fold";
import { PlainText } from "@/ui/markdown";

const ROLES = {
  system: { label: "System", icon: ScrollText, style: "bg-hover text-muted" },
  user: { label: "User", icon: User, style: "bg-pressed text-ink" },
  assistant: { label: "Assistant", icon: Sparkles, style: "bg-accent-wash text-accent" },
  tool: { label: "Tool", icon: Wrench, style: "bg-hover text-muted" },
};

const FOLDS = { system: { characters: 320, lines: 4 }, user: { characters: 3000, lines: 40 } };

type Props = { as: keyof typeof ROLES; headless?: boolean; beside?: ReactNode; children: ReactNode };

/** One speaker's part of a conversation: who it is, and under that what they said. */
export function Speaker({ as, headless, beside, children }: Props) {
  const { label, icon: Icon, style } = ROLES[as];
  return (
    <article aria-label={label} className={clsx("group/turn", headless ? "pt-1.5" : "pt-4")}>
      {!headless && (
        <div className="mb-1 flex h-6 items-center gap-2">
          <span className={clsx("grid size-5.5 shrink-0 place-items-center rounded-md", style)}>
            <Icon className="size-3" />
          </span>
          <span className="text-sm font-semibold">{label}</span>
          {beside}
        </div>
      )}
      <div className={clsx("space-y-1.5 pl-7.5", as === "system" && "text-soft")}>{children}</div>
    </article>
  );
}

/** What a person typed is not Markdown, which would alter `__init__.py`. */
export function Typed({ text, by }: { text: string; by: keyof typeof FOLDS }) {
  return (
    <div>
      <Fold text={text} size={FOLDS[by]}>
        {(shown) => <PlainText text={shown} />}
      </Fold>
    </div>
  );
}
