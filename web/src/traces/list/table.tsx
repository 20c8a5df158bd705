import { hashKey } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowUp } from "lucide-react";
import { type ReactNode, useCallback, useEffect, useRef, useState } from "react";
import { clamp, toggled } from "@/lib/collections";
import { plural } from "@/lib/format";
import { useHotkeys } from "@/lib/hotkeys";
import { useUrlState } from "@/lib/search";
import { Button } from "@/ui/button";
import { Checkbox } from "@/ui/field";
import { ErrorState, Loading } from "@/ui/states";
import { Table, Th } from "@/ui/table";
import type { TraceFilter } from "../queries";
import { type LiveList, useLiveList } from "./live-list";
import { lastPlace } from "./place";
import { Headings, Row } from "./row";
import { type Selection, SelectionBar } from "./selection-bar";

const ROW_HEIGHT = 48;
const HEAD_HEIGHT = 32;
const ROWS_AHEAD = 10;
const NOTHING: Selection = new Set();

export function TraceTable({ filter, empty }: { filter: TraceFilter; empty: ReactNode }) {
  const [search] = useUrlState();
  const listKey = hashKey([filter]);
  const [place] = useState(lastPlace.list === listKey ? { ...lastPlace } : null);
  const scroller = useRef<HTMLDivElement>(null);
  const [scrolled, setScrolled] = useState(Boolean(place?.offset));
  const [hovering, setHovering] = useState(false);
  const [cursor, setCursor] = useState<string | null>(null);
  const [selection, setSelection] = useState(NOTHING);

  const selecting = selection === "all" || selection.size > 0;
  const list = useLiveList(filter, scrolled || hovering || selecting || cursor !== null);
  const { rows, query } = list;

  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: ROWS_AHEAD,
    initialOffset: place?.offset,
    paddingStart: HEAD_HEIGHT,
    scrollPaddingStart: HEAD_HEIGHT,
  });
  const items = virtual.getVirtualItems();
  const nearEnd = (items.at(-1)?.index ?? 0) >= rows.length - ROWS_AHEAD;
  const wantsMore = nearEnd && query.hasNextPage && !query.isFetching && !query.isError;
  useEffect(() => void (wantsMore && query.fetchNextPage()), [wantsMore, query.fetchNextPage]);
  useEffect(() => void Object.assign(lastPlace, { search, list: "" }), [search]);

  function move(step: number) {
    const from = rows.findIndex((row) => row.trace_id === (cursor ?? place?.traceId));
    const index = clamp(from < 0 ? (virtual.range?.startIndex ?? 0) : from + step, 0, rows.length - 1);
    setCursor(rows[index]?.trace_id ?? null);
    virtual.scrollToIndex(index);
  }

  function release() {
    setSelection(NOTHING);
    setCursor(null);
  }

  const toggle = useCallback(
    (id: string) => setSelection((now) => toggled(now === "all" ? new Set(rows.map((row) => row.trace_id)) : now, id)),
    [rows],
  );
  const remember = useCallback(
    (traceId: string) => Object.assign(lastPlace, { list: listKey, offset: scroller.current?.scrollTop, traceId }),
    [listKey],
  );
  useHotkeys({ j: () => move(1), k: () => move(-1), x: () => cursor && toggle(cursor), Escape: release });

  if (!query.data) return query.error ? <ErrorState error={query.error} onRetry={query.refetch} /> : <Loading />;
  if (!rows.length) return empty;

  const isSelected = (id: string) => selection === "all" || selection.has(id);
  const allSelected = selecting && rows.every((row) => isSelected(row.trace_id));
  const head = (
    <>
      <Th className="w-9">
        <span className="sr-only">Selected</span>
        <Checkbox
          aria-label="Select all loaded traces"
          checked={allSelected}
          onChange={() => setSelection(allSelected ? NOTHING : new Set(rows.map((row) => row.trace_id)))}
        />
      </Th>
      <Headings />
    </>
  );

  return (
    <div
      className="relative min-h-0 flex-1"
      onPointerMove={(event) => setHovering(event.pointerType === "mouse")}
      onPointerLeave={() => setHovering(false)}
    >
      <div
        ref={scroller}
        onScroll={(event) => setScrolled(event.currentTarget.scrollTop > 0)}
        className="relative h-full overflow-y-auto [overflow-anchor:none]"
      >
        <Table label="Traces" head={head}>
          <Gap height={(items[0]?.start ?? HEAD_HEIGHT) - HEAD_HEIGHT} />
          {items.map(({ index }) => {
            const trace = rows[index];
            return (
              trace && (
                <Row
                  key={trace.trace_id}
                  trace={trace}
                  active={trace.trace_id === cursor}
                  selected={isSelected(trace.trace_id)}
                  onToggle={toggle}
                  onOpen={remember}
                />
              )
            );
          })}
          <Gap height={virtual.getTotalSize() - (items.at(-1)?.end ?? 0)} />
        </Table>
        <Footer list={list} />
      </div>
      {list.arrived && (
        <div className="absolute top-10 left-1/2 z-20 -translate-x-1/2 animate-enter rounded-md shadow-float">
          <Button
            variant="primary"
            icon={ArrowUp}
            onClick={() => {
              list.showNewest();
              setCursor(null);
              virtual.scrollToOffset(0);
            }}
          >
            {list.arrived} new
          </Button>
        </div>
      )}
      {selecting && <SelectionBar list={list} filter={filter} selection={selection} onSelect={setSelection} />}
    </div>
  );
}

function Gap({ height }: { height: number }) {
  return height > 0 && <tr style={{ height }} />;
}

function Footer({ list: { query, rows } }: { list: LiveList }) {
  if (query.error) return <ErrorState error={query.error} onRetry={query.fetchNextPage} />;
  return (
    <p className="border-t pt-4 pb-16 text-center text-sm text-muted">
      {query.hasNextPage ? "Loading…" : plural(rows.length, "trace")}
    </p>
  );
}
