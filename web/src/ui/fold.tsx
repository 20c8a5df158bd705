import { type ReactNode, useState } from "react";
import { formatCount } from "@/lib/format";

const STEP = 50_000;

export type FoldSize = { characters: number; lines: number };

/** Where to cut; a text that is only a little too long is not worth a click. */
function foldAt(text: string, { characters, lines }: FoldSize): number {
  const cut = text.slice(0, characters).split("\n", lines).join("\n").length;
  return text.length <= cut * 1.25 ? text.length : cut;
}

type Props = { text: string; size: FoldSize; children: (shown: string) => ReactNode };

/** Shows the start of a long text, and more in steps: laying out megabytes at once would freeze the page. */
export function Fold({ text, size, children }: Props) {
  const [steps, setSteps] = useState(0);
  const end = foldAt(text, size) + steps * STEP;
  const hidden = text.length - end;
  const style = "font-sans text-sm font-medium text-accent hover:underline";
  return (
    <>
      {children(hidden > 0 ? `${text.slice(0, end).trimEnd()}…` : text)}
      {(hidden > 0 || steps > 0) && (
        <div className="mt-1 flex gap-3">
          {hidden > 0 && (
            <button type="button" className={style} onClick={() => setSteps(steps + 1)}>
              {hidden > STEP ? `Show more (${formatCount(hidden)} characters left)` : "Show all"}
            </button>
          )}
          {steps > 0 && (
            <button type="button" className={style} onClick={() => setSteps(0)}>
              Show less
            </button>
          )}
        </div>
      )}
    </>
  );
}
