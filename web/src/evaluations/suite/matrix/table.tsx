import { useVirtualizer } from "@tanstack/react-virtual";
import { useCallback, useEffect, useEffectEvent, useMemo, useRef } from "react";
import { clamp } from "@/lib/collections";
import { useUrlState } from "@/lib/search";
import { useSize } from "@/lib/size";
import { PathText } from "@/ui/path-text";
import { Th } from "@/ui/table";
import { isJudgeEstimated, isUnderWay, type Row, type Run } from "../queries";
import { GroupLine, ScenarioLine } from "./lines";
import type { Sheet } from "./sheet";

const HEAD = 32;
const GROUP = 38;
const WIDTHS = { scenario: 260, narrowScenario: 170, cost: 136, model: 160, widestModel: 420 };
// In a narrower column the fault takes a line of its own.
const ROOMY_MODEL = 290;

/** A group's name, or a scenario. */
type Line = string | Row;

function linesOf(shown: Row[], named: boolean): Line[] {
  if (!named) return shown;
  return shown.flatMap((row, index) => (shown[index - 1]?.group === row.group ? [row] : [row.group ?? "", row]));
}

type Props = { run: Run | undefined; noun: string; sheet: Sheet };

/** Only the rows in view are drawn. */
export function MatrixTable({ run, noun, sheet: { shown, groups, models } }: Props) {
  const [{ scenario, group, failed, fault, q }, update] = useUrlState();
  const scroller = useRef<HTMLDivElement>(null);
  const [sized, { width }] = useSize();
  const least = width < 640 ? WIDTHS.narrowScenario : WIDTHS.scenario;
  const share = (width * 0.7 - WIDTHS.cost) / Math.max(models.length, 1);
  const modelWidth = Math.floor(clamp(share, WIDTHS.model, WIDTHS.widestModel));
  const stacked = !!run && modelWidth < ROOMY_MODEL;
  const rowHeight = stacked ? 68 : 52;

  const lines = useMemo(() => linesOf(shown, groups.size > 1 || !groups.has("")), [shown, groups]);
  const virtual = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    estimateSize: (index) => (typeof lines[index] === "string" ? GROUP : rowHeight),
    // The sizes are worked out again whenever this function is a new one.
    getItemKey: useCallback((index: number) => `${rowHeight} ${typeof lines[index]} ${index}`, [lines, rowHeight]),
    overscan: 5,
    paddingStart: HEAD,
    scrollPaddingStart: HEAD,
  });
  const items = virtual.getVirtualItems();

  // biome-ignore lint/correctness/useExhaustiveDependencies: each new filter starts at its first row
  useEffect(() => void scroller.current?.scrollTo({ top: 0 }), [group, failed, fault, q]);
  const wasOpen = useRef(Boolean(scenario));
  const reveal = useEffectEvent((key: string | undefined) => {
    const index = lines.findIndex((line) => typeof line !== "string" && line.key === key);
    // The page follows a link to a row, and a step to the next. It stays put when a fix card opens one.
    const pageFollows = wasOpen.current;
    wasOpen.current = key !== undefined;
    if (index < 0) return;
    virtual.scrollToIndex(index);
    if (pageFollows) scroller.current?.scrollIntoView({ block: "nearest" });
  });
  useEffect(() => reveal(scenario), [scenario]);
  const open = useCallback((key: string) => update({ scenario: key }), [update]);

  const columns = { models, priced: !!run, judgeEstimated: !!run && isJudgeEstimated(run) };
  return (
    <div ref={sized}>
      <div
        ref={scroller}
        data-pans
        className="relative isolate max-h-[max(20rem,100dvh-15rem)] overflow-auto [overflow-anchor:none]"
      >
        <table
          aria-label="Matrix"
          aria-rowcount={lines.length + 1}
          className="w-full table-fixed border-separate border-spacing-0"
          style={{ minWidth: least + models.length * modelWidth + (run ? WIDTHS.cost : 0) }}
        >
          <thead>
            <tr aria-rowindex={1}>
              <Th className="z-20 first-letter:uppercase sm:left-0">{noun}</Th>
              {models.map((label) => (
                <Th key={label} className="border-l" style={{ width: modelWidth }}>
                  <PathText text={label} />
                </Th>
              ))}
              {run && (
                <Th numeric className="border-l" style={{ width: WIDTHS.cost }}>
                  Cost
                </Th>
              )}
            </tr>
          </thead>
          <tbody>
            <Gap height={(items[0]?.start ?? HEAD) - HEAD} />
            {items.map(({ index, size }) => {
              const line = lines[index] as Line;
              const place = { index: index + 2, height: size, ...columns };
              return typeof line === "string" ? (
                <GroupLine key={`group ${line}`} name={line} rows={groups.get(line) ?? []} {...place} />
              ) : (
                <ScenarioLine
                  key={`scenario ${line.key}`}
                  row={line}
                  stacked={stacked}
                  awaited={!!run && isUnderWay(run)}
                  selected={line.key === scenario}
                  onOpen={open}
                  {...place}
                />
              );
            })}
            <Gap height={virtual.getTotalSize() - (items.at(-1)?.end ?? HEAD)} />
          </tbody>
        </table>
      </div>
    </div>
  );
}

const Gap = ({ height }: { height: number }) => height > 0 && <tr style={{ height }} />;
