import { type ReactNode, useState } from "react";
import { formatCount } from "@/lib/format";

export type OnAnswer = (message: string) => void;

type FrameProps = { title?: ReactNode; action?: ReactNode; children: ReactNode };

/** The box that most blocks stand in. */
export function Frame({ title, action, children }: FrameProps) {
  return (
    <div className="min-w-0 rounded-lg border bg-surface shadow-control wrap-anywhere">
      {(title || action) && (
        <div className="flex min-h-9 items-center gap-2 pt-1.5 pr-1.5 pl-3.5">
          <div dir="auto" className="min-w-0 flex-1 font-semibold">
            {title}
          </div>
          {action}
        </div>
      )}
      {children}
    </div>
  );
}

/** The first of many items, and the button that shows more of them. */
export function useFirst<T>(items: readonly T[], step: number): [T[], ReactNode] {
  const [count, setCount] = useState(step);
  const left = items.length - count;
  const more = left > 0 && (
    <button
      type="button"
      onClick={() => setCount(count + 4 * step)}
      className="block rounded px-3.5 py-2 text-sm font-medium text-accent hover:underline"
    >
      Show more ({formatCount(left)} left)
    </button>
  );
  return [items.slice(0, count), more];
}

/** A block's parts have no ids, may repeat, and keep their places. */
export const placed = <T,>(items: readonly T[]) => items.map((item, place) => [item, place] as const);
