import clsx from "clsx";
import { Bot, Box, ChevronRight, CircleX, Layers, type LucideIcon, Sparkles, Wrench } from "lucide-react";
import { memo } from "react";
import { formatDuration } from "@/lib/format";
import { CHART_COLORS } from "@/ui/chart/colors";
import type { TreeRow } from "./tree";

export const ROW_HEIGHT = 28;
export const COLUMNS = "grid grid-cols-[minmax(0,46%)_minmax(0,1fr)_3.75rem] gap-x-2";

const INDENT = 12;
const DEEPEST_INDENT = "40%";

type Look = { icon: LucideIcon; color: string };

const STEP: Look = { icon: Box, color: CHART_COLORS.rest };
const FAILED: Look = { icon: CircleX, color: CHART_COLORS.failure };
const LOOKS = new Map<string, Look>([
  ["agent", { icon: Bot, color: CHART_COLORS.tertiary }],
  ["llm", { icon: Sparkles, color: CHART_COLORS.primary }],
  ["embedding", { icon: Layers, color: CHART_COLORS.primary }],
  ["tool", { icon: Wrench, color: CHART_COLORS.secondary }],
]);

type Props = TreeRow & {
  id: string;
  top: number;
  total: number;
  selected: boolean;
  onSelect: (spanId: string) => void;
  onToggle: (spanId: string) => void;
};

export const SpanRow = memo(function SpanRow({ id, span, open, top, total, selected, onSelect, onToggle }: Props) {
  const { icon: Icon, color } = span.status === "error" ? FAILED : (LOOKS.get(span.type) ?? STEP);
  const bar = { left: `${(span.start / total) * 100}%`, width: `${(span.duration / total) * 100}%`, background: color };
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the tree holds the focus and the keys
    <div
      id={id}
      role="treeitem"
      aria-level={span.nested + 1}
      aria-selected={selected}
      aria-expanded={open}
      onClick={(event) => ((event.target as Element).closest("[data-fold]") ? onToggle : onSelect)(span.span_id)}
      style={{ height: ROW_HEIGHT, top }}
      className={clsx(
        COLUMNS,
        "absolute inset-x-0 cursor-pointer items-center text-sm",
        selected ? "bg-accent/10 font-medium" : "hover:bg-ink/4",
      )}
    >
      <div
        className="flex min-w-0 items-center"
        style={{ paddingLeft: `min(${4 + span.nested * INDENT}px, ${DEEPEST_INDENT})` }}
      >
        <span
          data-fold={open === undefined ? undefined : ""}
          className="grid h-7 w-5 shrink-0 place-items-center text-muted hover:text-ink"
        >
          {open !== undefined && <ChevronRight className={clsx("size-3", open && "rotate-90")} />}
        </span>
        <Icon style={{ color }} />
        <span title={span.name} className={clsx("truncate pl-1.5", span.status === "error" && "text-danger")}>
          {span.name}
        </span>
        {span.status === "error" && <span className="sr-only">, failed</span>}
      </div>
      <div className="relative h-2.5">
        <span style={bar} className="absolute inset-y-0 min-w-0.5 rounded-[3px]" />
      </div>
      <span className="whitespace-nowrap pr-1.5 text-right text-soft tabular-nums">
        {formatDuration(span.duration)}
      </span>
    </div>
  );
});
