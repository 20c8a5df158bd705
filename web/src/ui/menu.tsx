import type { ReactElement } from "react";
import { Popover } from "./popover";

type Item = { label: string; hint?: string; onSelect: () => void };

/** A few actions behind one button. A long list belongs in a `Picker`. */
export function Menu({ label, trigger, items }: { label: string; trigger: ReactElement; items: Item[] }) {
  return (
    <Popover label={label} trigger={trigger}>
      {(close) => (
        <div className="p-1">
          {items.map((item) => (
            <button
              key={item.label}
              type="button"
              onClick={() => {
                close();
                item.onSelect();
              }}
              className="block w-full rounded-md px-2.5 py-1.5 text-left hover:bg-pressed"
            >
              {item.label}
              {item.hint && <span className="block text-sm text-muted">{item.hint}</span>}
            </button>
          ))}
        </div>
      )}
    </Popover>
  );
}
