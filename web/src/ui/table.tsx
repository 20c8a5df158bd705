import clsx from "clsx";
import type { ComponentProps, ReactNode } from "react";

/** The width from which a column shows. */
const FROM = { sm: "max-sm:hidden", md: "max-md:hidden", lg: "max-lg:hidden", xl: "max-xl:hidden" };

type Column = { numeric?: boolean; from?: keyof typeof FROM };

const cellStyle = ({ numeric, from }: Column) =>
  clsx("px-2.5 first:pl-4 last:pr-4", numeric ? "text-right tabular-nums" : "text-left", from && FROM[from]);

export function Table({ label, head, children }: { label: string; head: ReactNode; children: ReactNode }) {
  return (
    <table aria-label={label} className="w-full table-fixed border-separate border-spacing-0">
      <thead>
        <tr>{head}</tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

/** `className` sets the column's width. */
export function Th({ numeric, from, className, ...props }: ComponentProps<"th"> & Column) {
  const style = "sticky top-0 z-10 h-8 whitespace-nowrap border-b bg-sunken text-sm font-medium text-muted";
  return <th scope="col" className={clsx(style, cellStyle({ numeric, from }), className)} {...props} />;
}

export function Td({ numeric, from, ...props }: Omit<ComponentProps<"td">, "className"> & Column) {
  return (
    <td className={clsx("h-12 border-b in-[tr:last-child]:border-b-0", cellStyle({ numeric, from }))} {...props} />
  );
}

/** A cell's main line, with a quieter one under it. */
export function TwoLines({ children, under }: { children: ReactNode; under: ReactNode }) {
  return (
    <>
      <div className="truncate">{children}</div>
      <div className="truncate text-sm text-muted">{under}</div>
    </>
  );
}
