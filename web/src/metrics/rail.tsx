import clsx from "clsx";
import type { ReactNode } from "react";
import { Swatch } from "@/ui/chart/legend";

type RailProps = { title: string; columns: string[]; empty?: string; children: ReactNode[] };

/** A short ranking. When the rails do not all fit, the long ones scroll. */
export function Rail({ title, columns, empty, children }: RailProps) {
  return (
    <section
      aria-label={title}
      className={clsx("flex min-w-0 grow flex-col bg-surface py-1", children.length > 5 ? "xl:min-h-35.5" : "shrink-0")}
    >
      <div className="relative min-h-0 overflow-y-auto max-xl:max-h-72">
        <table className="w-full text-sm">
          <thead className="sticky top-0 z-10 bg-surface">
            <tr className="h-6">
              <th scope="col" className="w-full whitespace-nowrap pl-4 text-left font-medium">
                {title}
              </th>
              {columns.map((column) => (
                <th
                  key={column}
                  scope="col"
                  className="min-w-13 whitespace-nowrap text-right text-xs font-normal text-muted last:min-w-19 last:pr-4"
                >
                  {column}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>{children}</tbody>
        </table>
        {!children.length && <p className="px-4 text-sm text-muted">{empty}</p>}
      </div>
    </section>
  );
}

/** For the link or button that names a row: a click anywhere on the row is a click on it. */
export const ROW_TARGET = "block min-w-0 truncate text-left after:absolute after:inset-0";

type RowProps = { name: ReactNode; cells: Record<string, ReactNode>; share: number; color?: string; active?: boolean };

/** `share`, from 0 to 1, is drawn as a bar behind the name. */
export function RailRow({ name, cells, share, color, active }: RowProps) {
  return (
    <tr className={clsx("relative h-5.5", active ? "bg-accent-wash font-medium text-accent" : "hover:bg-hover")}>
      <th scope="row" className="max-w-0 pl-2.5 [font-weight:inherit]">
        <div className="grid h-4.5 grid-cols-1 *:col-start-1 *:row-start-1">
          <span className="rounded-sm bg-ink/6" style={{ width: `${share * 100}%` }} />
          <span className="flex items-center gap-1.5 pl-1.5">
            {color && <Swatch color={color} />}
            {name}
          </span>
        </div>
      </th>
      {Object.entries(cells).map(([key, cell]) => (
        <td key={key} className="whitespace-nowrap pl-2 text-right text-soft tabular-nums last:pr-4">
          {cell}
        </td>
      ))}
    </tr>
  );
}
