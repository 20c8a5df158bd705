import * as Radix from "@radix-ui/react-dropdown-menu";
import type { ReactElement } from "react";

type Item = { label: string; hint?: string; onSelect: () => void };

export function Menu({ trigger, items }: { trigger: ReactElement; items: Item[] }) {
  return (
    <Radix.Root modal={false}>
      <Radix.Trigger asChild>{trigger}</Radix.Trigger>
      <Radix.Portal>
        <Radix.Content align="end" sideOffset={6} collisionPadding={8} className="floating min-w-44 p-1">
          {items.map((item) => (
            <Radix.Item
              key={item.label}
              onSelect={item.onSelect}
              className="cursor-pointer rounded-md px-2.5 py-1.5 outline-none data-highlighted:bg-pressed"
            >
              {item.label}
              {item.hint && <span className="block text-sm text-muted">{item.hint}</span>}
            </Radix.Item>
          ))}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}
