import { formatPasses, type Passes } from "./format";

type Props = Passes & {
  /** Neither passed nor failed, such as results that are unscored. */
  undecided?: number;
  /** How many there will be, while they still land. */
  expected?: number;
};

/** Passes in green and the rest in red, as wide as its parent. */
export function PassBar({ passed, total, undecided = 0, expected = total }: Props) {
  const width = (count: number) => ({ width: `${(count / Math.max(expected, total, 1)) * 100}%` });
  return (
    <span
      role="img"
      aria-label={total ? `${formatPasses({ passed, total })} passed` : "No results"}
      className="flex h-1.5 w-full min-w-8 overflow-hidden rounded-full bg-pressed"
    >
      <span className="bg-success transition-[width]" style={width(passed)} />
      <span className="bg-fault-1 transition-[width]" style={width(undecided)} />
      <span className="bg-danger/35 transition-[width]" style={width(total - passed - undecided)} />
    </span>
  );
}
