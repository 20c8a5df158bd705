import clsx from "clsx";
import { Gavel } from "lucide-react";
import { memo } from "react";
import { sum } from "@/lib/collections";
import { formatCount, NONE } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { Cost } from "../../parts/cost";
import { FAULT_MEANINGS } from "../../parts/fault";
import { formatMoney, formatTally, inWords } from "../../parts/format";
import { Mark, ToolChip } from "../marks";
import type { Cell, Row } from "../queries";

const CELL = "overflow-hidden border-b px-2.5 in-[tr:last-child]:border-b-0";
const FIRST = `${CELL} bg-inherit pl-4 text-left font-normal sm:sticky sm:left-0 sm:z-5`;
const OTHER = `${CELL} border-l`;

type Place = { index: number; height: number; models: string[]; priced: boolean; judgeEstimated: boolean };

/** Its figures are the whole group's, whatever the filters hide. */
export const GroupLine = memo(function GroupLine(props: Place & { name: string; rows: Row[] }) {
  const { name, rows, models } = props;
  const count = (column: number, part: "passed" | "trials") => sum(rows, (row) => row.cells[column]?.[part] ?? 0);
  return (
    <tr aria-rowindex={props.index} style={{ height: props.height }} className="bg-sunken text-sm">
      <th scope="row" className={`${FIRST} truncate`}>
        <span className="font-semibold">{name || "No group"}</span>{" "}
        <span className="ml-1 text-muted tabular-nums">{formatCount(rows.length)}</span>
      </th>
      {models.map((label, column) => {
        const total = count(column, "trials");
        return (
          <td key={label} className={`${OTHER} text-soft tabular-nums`}>
            {total ? `${formatTally({ passed: count(column, "passed"), total })} passed` : NONE}
          </td>
        );
      })}
      {props.priced && <CostCell rows={rows} judgeEstimated={props.judgeEstimated} subtotal />}
    </tr>
  );
});

type ScenarioProps = Place & {
  row: Row;
  stacked: boolean;
  /** Whether a cell with no result will get one. */
  awaited: boolean;
  selected: boolean;
  onOpen: (key: string) => void;
};

export const ScenarioLine = memo(function ScenarioLine(props: ScenarioProps) {
  const { row, stacked, selected } = props;
  const blank = !row.cells.length ? "not in this run" : props.awaited ? "waiting…" : NONE;
  return (
    <tr
      aria-rowindex={props.index}
      style={{ height: props.height }}
      onClick={() => props.onOpen(row.key)}
      className={clsx("cursor-pointer", selected ? "bg-accent-wash" : "bg-surface hover:bg-sunken")}
    >
      <th scope="row" className={clsx(FIRST, selected && "shadow-[inset_2px_0_var(--color-accent)]")}>
        {/* Its click rises to the row. */}
        <button
          type="button"
          dir="auto"
          title={row.prompt}
          aria-expanded={selected}
          className={clsx("block w-full rounded-xs text-left", row.enabled === false && "text-muted")}
        >
          <span className={stacked ? "line-clamp-2 wrap-anywhere" : "block truncate"}>{row.prompt || row.key}</span>
        </button>
        <div className="flex h-5 items-center gap-1 overflow-hidden whitespace-nowrap">
          {row.enabled === false && <Badge>disabled</Badge>}
          <span className="mr-1 shrink-0 truncate font-mono text-xs text-muted not-last:max-w-1/2 last:shrink">
            {row.key}
          </span>
          {row.expected_tools.map((name) => (
            <ToolChip key={name} name={name} title={`Expects a call to ${name}`} />
          ))}
        </div>
      </th>
      {props.models.map((label, column) => {
        const cell = row.cells[column];
        return (
          <td key={label} className={OTHER}>
            {cell ? (
              <Outcome cell={cell} expected={row.expected_tools} stacked={stacked} />
            ) : (
              <span className="text-sm text-muted">{blank}</span>
            )}
          </td>
        );
      })}
      {props.priced && <CostCell rows={[row]} judgeEstimated={props.judgeEstimated} />}
    </tr>
  );
});

function Outcome({ cell, expected, stacked }: { cell: Cell; expected: string[]; stacked: boolean }) {
  const problem = cell.fault && (
    <p title={FAULT_MEANINGS[cell.fault]} className={clsx("truncate text-danger", stacked ? "text-xs" : "text-sm")}>
      {inWords(cell.fault)}
    </p>
  );
  const toneOf = (name: string) =>
    cell.errored_tools.includes(name) ? "text-danger" : expected.includes(name) && "text-success";
  // The calls that matter come first, as the line may be cut short.
  const tools = [
    ...new Set([...cell.errored_tools, ...cell.tools.filter((name) => expected.includes(name)), ...cell.tools]),
  ];
  return (
    <>
      <div className="flex h-5 items-center gap-1.5 whitespace-nowrap">
        <Mark {...cell} />
        {cell.overruled && <Gavel role="img" aria-label="Overruled by a person" className="text-accent" />}
        {!stacked && problem}
      </div>
      {stacked && problem}
      <p title={tools.join(", ")} className={clsx("truncate text-xs text-muted", tools.length > 0 && "font-mono")}>
        {tools.map((name, index) => (
          <span key={name} className={clsx(toneOf(name))}>
            {index > 0 && " "}
            {name}
            {cell.errored_tools.includes(name) && " ✗"}
          </span>
        ))}
        {!tools.length && "no tools called"}
      </p>
    </>
  );
}

function CostCell({ rows, judgeEstimated, subtotal }: { rows: Row[]; judgeEstimated: boolean; subtotal?: boolean }) {
  const total = (part: "cost" | "judge_cost") =>
    rows.some((row) => row[part] !== null) ? sum(rows, (row) => row[part] ?? 0) : null;
  const judge = total("judge_cost");
  const estimated = rows.some((row) => row.estimated);
  return (
    <td className={clsx(OTHER, "whitespace-nowrap pr-4 text-right", subtotal && "text-soft leading-3.5")}>
      <Cost
        dollars={total("cost")}
        estimated={estimated}
        working={
          subtotal
            ? "The sum of the group’s scenarios."
            : "The sum across the models and trials. Open the row for the tokens and rates of each."
        }
      />
      {judge !== null && (
        <div className={clsx("text-muted text-xs tabular-nums", subtotal && "leading-3.5")}>
          judge {formatMoney(judge, judgeEstimated)}
        </div>
      )}
    </td>
  );
}
