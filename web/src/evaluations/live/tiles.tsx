import clsx from "clsx";
import { formatCount, formatRate, plural } from "@/lib/format";
import { formatMoney, formatScore, formatTally } from "../parts/format";
import { PassBar } from "../parts/pass-bar";
import { Tile } from "../parts/tile";
import type { Rule, Scores } from "./queries";

export function Tiles({ rule, scores: { overall, skipped } }: { rule: Rule; scores: Scores }) {
  const { passed, scored, unscored } = overall;
  const notes = [
    unscored > 0 && `${formatCount(unscored)} unscored`,
    skipped > 0 && `${formatCount(skipped)} with nothing to score`,
    `${formatCount(rule.waiting)} waiting`,
  ];
  return (
    <dl className="grid grid-cols-2 gap-px border-b bg-line md:grid-cols-4">
      <Tile name="Mean score" value={formatScore(overall.score)}>
        Across the criteria
      </Tile>
      <Tile
        name="Passed"
        value={formatScore(scored ? passed / scored : null)}
        bar={<PassBar passed={passed} total={scored} />}
      >
        {formatTally({ passed, total: scored })} reached 70% on every criterion
      </Tile>
      <Tile name="Traces scored" value={formatCount(scored)}>
        {notes.filter(Boolean).join(" · ")}
      </Tile>
      <Spend rule={rule} />
    </dl>
  );
}

function Spend({ rule: { today, daily_cap, judge_model } }: { rule: Rule }) {
  const name = "Spent today";
  if (!judge_model && !today.calls)
    return (
      <Tile name={name} value={formatMoney(0)}>
        Rules cost nothing
      </Tile>
    );
  const width = (dollars: number) => ({ width: `${Math.min(100, (dollars / daily_cap) * 100)}%` });
  const bar = (
    <span aria-hidden className="flex h-1.5 overflow-hidden rounded-full bg-pressed">
      <span className={clsx(today.capped ? "bg-warning" : "bg-accent-solid")} style={width(today.spent)} />
      <span className="bg-accent-solid/35" style={width(today.held)} />
    </span>
  );
  return (
    <Tile name={name} value={formatMoney(today.spent)} bar={bar}>
      Of a cap of {formatRate(daily_cap)} · {plural(today.calls, "call")}
      {today.held > 0 && ` · ${formatMoney(today.held)} set aside`}
    </Tile>
  );
}
