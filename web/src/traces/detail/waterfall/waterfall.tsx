import { useVirtualizer } from "@tanstack/react-virtual";
import { scaleLinear } from "d3-scale";
import { ChevronsDownUp, ChevronsUpDown } from "lucide-react";
import { type KeyboardEvent, useCallback, useEffect, useId, useMemo, useRef, useState } from "react";
import { clamp, toggled } from "@/lib/collections";
import { formatDuration, plural } from "@/lib/format";
import { useHotkeys } from "@/lib/hotkeys";
import { useSize } from "@/lib/size";
import { IconButton } from "@/ui/button";
import type { Span } from "../../queries";
import { COLUMNS, ROW_HEIGHT, SpanRow } from "./span-row";
import { ancestorsOf, visibleRows } from "./tree";

const TICK_WIDTH = 70;

type Props = { spans: Span[]; selectedId: string | undefined; onSelect: (spanId: string) => void };

export function Waterfall({ spans, selectedId, onSelect }: Props) {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const [axis, { width }] = useSize();
  const [collapsed, setCollapsed] = useState<ReadonlySet<string>>(new Set());
  const rows = useMemo(() => visibleRows(spans, collapsed), [spans, collapsed]);
  const total = useMemo(() => spans.reduce((end, span) => Math.max(end, span.start + span.duration), 0) || 1, [spans]);
  const ticks = scaleLinear([0, total], [0, 1]).ticks(Math.max(2, width / TICK_WIDTH));
  const current = rows.findIndex((row) => row.span.span_id === selectedId);

  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 12,
  });
  const items = virtual.getVirtualItems();

  // A span picked in the conversation or named in the URL may be folded away or far down.
  // biome-ignore lint/correctness/useExhaustiveDependencies: spans that arrive later must not reopen what was folded
  useEffect(
    () => setCollapsed((now) => (now.size ? now.difference(ancestorsOf(spans, selectedId)) : now)),
    [selectedId],
  );
  const reachable = current >= 0 && width > 0;
  // biome-ignore lint/correctness/useExhaustiveDependencies: rows that move must not scroll the reader away
  useEffect(() => void (reachable && virtual.scrollToIndex(current)), [selectedId, reachable]);

  const toggle = useCallback((spanId: string) => setCollapsed((now) => toggled(now, spanId)), []);
  function goTo(index: number) {
    const row = rows[clamp(index, 0, rows.length - 1)];
    if (row) onSelect(row.span.span_id);
  }
  useHotkeys({ j: () => goTo(current + 1), k: () => goTo(current - 1) });

  function onKeyDown(event: KeyboardEvent) {
    const row = rows[current];
    const fold = (open: boolean) => () => row?.open === open && toggle(row.span.span_id);
    const action = {
      ArrowDown: () => goTo(current + 1),
      ArrowUp: () => goTo(current - 1),
      Home: () => goTo(0),
      End: () => goTo(rows.length),
      ArrowLeft: fold(true),
      ArrowRight: fold(false),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  const foldAll = () =>
    setCollapsed(new Set(rows.filter((row) => row.open && row.span.nested > 0).map((row) => row.span.span_id)));
  const at = (ms: number) => ({ left: `${(ms / total) * 100}%` });

  return (
    <section aria-label="Waterfall" className="flex max-h-[52%] shrink-0 flex-col">
      <div className={`${COLUMNS} h-9 shrink-0 overflow-hidden border-b bg-sunken text-sm [scrollbar-gutter:stable]`}>
        <div className="flex min-w-0 items-center gap-2 pl-4">
          <h2 className="font-medium">Waterfall</h2>
          <span className="truncate text-muted">{plural(spans.length, "span")}</span>
          {collapsed.size > 0 ? (
            <IconButton size="sm" icon={ChevronsUpDown} label="Expand all" onClick={() => setCollapsed(new Set())} />
          ) : (
            spans.some((span) => span.nested > 1) && (
              <IconButton size="sm" icon={ChevronsDownUp} label="Collapse all" onClick={foldAll} />
            )
          )}
        </div>
        <div ref={axis} aria-hidden className="relative">
          {ticks.map((tick) => (
            <span
              key={tick}
              style={at(tick)}
              className="absolute bottom-0 whitespace-nowrap border-l border-line-strong pb-1 pl-1 text-xs text-muted tabular-nums"
            >
              {tick ? formatDuration(tick) : 0}
            </span>
          ))}
        </div>
      </div>
      <div
        ref={scroller}
        role="tree"
        aria-label="Spans"
        tabIndex={0}
        aria-activedescendant={items.some((item) => item.index === current) ? `${id}-${current}` : undefined}
        onKeyDown={onKeyDown}
        className="min-h-0 overflow-y-auto [scrollbar-gutter:stable]"
      >
        <div className="relative" style={{ height: virtual.getTotalSize() }}>
          <div aria-hidden className={`${COLUMNS} absolute inset-0`}>
            <div className="relative col-start-2">
              {ticks.map((tick) => (
                <span key={tick} style={at(tick)} className="absolute inset-y-0 border-l" />
              ))}
            </div>
          </div>
          {items.map(({ index, start }) => {
            const row = rows[index];
            return (
              row && (
                <SpanRow
                  key={row.span.span_id}
                  id={`${id}-${index}`}
                  {...row}
                  top={start}
                  total={total}
                  selected={index === current}
                  onSelect={onSelect}
                  onToggle={toggle}
                />
              )
            );
          })}
        </div>
      </div>
    </section>
  );
}
