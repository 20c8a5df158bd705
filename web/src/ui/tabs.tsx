import * as Radix from "@radix-ui/react-tabs";
import clsx from "clsx";
import { type ReactNode, useEffect, useRef } from "react";

export type Tab = { value: string; label: string; count?: number; content: ReactNode };

type Props = {
  label: string;
  tabs: Tab[];
  value: string | undefined;
  onChange: (value: string) => void;
  fill?: boolean;
};

/** An unknown `value` shows the first tab. With `fill` the tabs take their parent's height and the content scrolls. */
export function Tabs({ label, tabs, value, onChange, fill }: Props) {
  const shown = tabs.find((tab) => tab.value === value) ?? tabs[0];
  const list = useRef<HTMLDivElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: on a phone, each newly shown tab may lie past the edge
  useEffect(() => {
    const row = list.current as HTMLElement;
    const chosen = row.querySelector('[aria-selected="true"]')?.getBoundingClientRect();
    const { left, width } = row.getBoundingClientRect();
    if (chosen) row.scrollLeft += chosen.left + chosen.width / 2 - (left + width / 2);
  }, [shown?.value]);
  return (
    <Radix.Root value={shown?.value} onValueChange={onChange} className={clsx(fill && "flex min-h-0 flex-1 flex-col")}>
      <Radix.List
        ref={list}
        aria-label={label}
        className="flex shrink-0 gap-4 overflow-x-auto px-4 shadow-[inset_0_-1px_var(--color-line)]"
      >
        {tabs.map((tab) => (
          <Radix.Trigger
            key={tab.value}
            value={tab.value}
            className="flex h-9 items-center gap-1.5 whitespace-nowrap border-y-2 border-transparent text-sm font-medium text-muted hover:text-ink aria-selected:border-b-accent aria-selected:text-ink"
          >
            {tab.label}
            {tab.count !== undefined && <span className="font-normal text-muted tabular-nums">{tab.count}</span>}
          </Radix.Trigger>
        ))}
      </Radix.List>
      {tabs.map((tab) => (
        <Radix.Content
          key={tab.value}
          value={tab.value}
          className={clsx("p-4", fill && "relative min-h-0 flex-1 overflow-y-auto")}
        >
          {tab.content}
        </Radix.Content>
      ))}
    </Radix.Root>
  );
}
