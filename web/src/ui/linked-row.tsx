import clsx from "clsx";
import type { MouseEvent, ReactNode } from "react";

type Props = { onOpen: () => void; onClick?: () => void; background?: string; children: ReactNode };

/** A table's row that opens on a click anywhere but on a control or selected text. The keyboard uses a link in it. */
export function LinkedRow({ onOpen, onClick, background = "hover:bg-sunken", children }: Props) {
  function click({ target, currentTarget }: MouseEvent) {
    onClick?.();
    const inRow = target instanceof Element && currentTarget.contains(target);
    if (inRow && !target.closest("a, label") && getSelection()?.isCollapsed) onOpen();
  }
  return (
    <tr
      onClick={click}
      className={clsx("cursor-pointer -outline-offset-2 outline-accent has-[a:focus-visible]:outline-2", background)}
    >
      {children}
    </tr>
  );
}
