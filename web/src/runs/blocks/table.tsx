import clsx from "clsx";
import { placed, useFirst } from "./frame";
import { figure } from "./shapes";

type Props = { columns: string[]; rows: string[][]; headed: boolean };

/** A table as wide as its content needs, inside a Frame that may have a title (`headed`). */
export function Grid({ columns, rows, headed }: Props) {
  const [shown, more] = useFirst(rows, 25);
  const styles = columns.map((_, column) => {
    const cells = shown.map((row) => row[column]).filter(Boolean);
    const numeric = cells.length > 0 && cells.every((cell) => figure(cell) !== null);
    return clsx("px-2.5 first:pl-3.5 last:pr-3.5", numeric && column ? "text-right tabular-nums" : "text-left");
  });
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll a wide table */}
      <div tabIndex={0} className={clsx("overflow-x-auto", headed ? "mt-1 rounded-b-lg border-t" : "rounded-lg")}>
        <table className="w-full [overflow-wrap:normal]">
          <thead>
            <tr className="h-8 bg-sunken text-sm text-muted">
              {placed(columns).map(([name, column]) =>
                name.trim() ? (
                  <th key={column} scope="col" className={clsx("font-medium", styles[column])}>
                    {name}
                  </th>
                ) : (
                  <td key={column} />
                ),
              )}
            </tr>
          </thead>
          <tbody>
            {placed(shown).map(([row, place]) => (
              <tr key={place} className="border-t">
                {placed(row).map(([cell, column]) => (
                  <td
                    key={column}
                    className={clsx("py-1.5 align-top", cell.length < 20 && "whitespace-nowrap", styles[column])}
                  >
                    {cell}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {!rows.length && <p className="border-t px-3.5 py-2 text-muted">No rows</p>}
      {more && <div className="border-t">{more}</div>}
    </>
  );
}
