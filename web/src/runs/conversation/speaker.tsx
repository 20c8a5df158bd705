import clsx from "clsx";
import type { ReactNode } from "react";
import { Fold } from "@/ui/fold";
import { PlainText } from "@/ui/markdown";
import { ROLES, TurnHead } from "@/ui/turn";

const FOLDS = { system: { characters: 320, lines: 4 }, user: { characters: 3000, lines: 40 } };

type Props = { as: keyof typeof ROLES; headless?: boolean; beside?: ReactNode; children: ReactNode };

/** One speaker's part of a conversation: who it is, and under that what they said. */
export function Speaker({ as, headless, beside, children }: Props) {
  return (
    <article aria-label={ROLES[as].label} className={clsx("group/turn", headless ? "pt-1.5" : "pt-4")}>
      {!headless && <TurnHead as={as}>{beside}</TurnHead>}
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
