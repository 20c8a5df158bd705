import clsx from "clsx";
import { memo, useCallback, useEffect, useRef } from "react";
import { Checkbox } from "@/ui/field";
import type { Desk } from "./desk";
import { StandingBadge } from "./marks";
import type { Candidate } from "./queries";

type Props = { desk: Desk; maySelect: boolean; onOpen: (id: number) => void };

export function Rows({ desk, maySelect, onOpen }: Props) {
  const list = useRef<HTMLUListElement>(null);
  const latest = useRef({ desk, onOpen });
  latest.current = { desk, onOpen };
  const open = useCallback((id: number) => latest.current.onOpen(id), []);
  const select = useCallback((id: number, is: boolean) => latest.current.desk.select([id], is), []);

  const currentId = desk.current?.id;
  useEffect(() => {
    const row = list.current?.querySelector<HTMLElement>(`[data-candidate="${currentId}"]`);
    row?.scrollIntoView({ block: "nearest" });
    if (list.current?.contains(document.activeElement)) row?.focus({ preventScroll: true });
  }, [currentId]);

  return (
    <ul ref={list} aria-label="Candidates" className="relative min-h-0 flex-1 overflow-y-auto">
      {desk.shown.map((candidate) => (
        <Row
          key={candidate.id}
          candidate={candidate}
          problem={desk.problems[candidate.id]}
          isCurrent={candidate.id === currentId}
          isSelected={desk.selected.has(candidate.id)}
          onOpen={open}
          onSelect={maySelect && candidate.state === "proposed" ? select : undefined}
        />
      ))}
    </ul>
  );
}

type RowProps = {
  candidate: Candidate;
  problem?: string;
  isCurrent: boolean;
  isSelected: boolean;
  onOpen: (id: number) => void;
  onSelect?: (id: number, isSelected: boolean) => void;
};

const Row = memo(({ candidate, problem, isCurrent, isSelected, onOpen, onSelect }: RowProps) => {
  const { id, prompt, group, state, expectations } = candidate;
  return (
    <li className={clsx("flex border-b", isCurrent ? "md:bg-accent-wash" : "hover:bg-sunken")}>
      {/* biome-ignore lint/a11y/noLabelWithoutControl: Checkbox renders the input */}
      <label className="flex w-10 shrink-0 items-center pl-4">
        {onSelect && (
          <Checkbox
            aria-label={`Select candidate ${id}`}
            tabIndex={isCurrent ? 0 : -1}
            checked={isSelected}
            onChange={({ target }) => onSelect(id, target.checked)}
          />
        )}
      </label>
      <button
        type="button"
        data-candidate={id}
        aria-current={isCurrent}
        tabIndex={isCurrent ? 0 : -1}
        onClick={() => onOpen(id)}
        className="flex h-12 min-w-0 flex-1 scroll-my-24 items-center gap-3 pr-4 text-left"
      >
        <span className="min-w-0 flex-1">
          <span className={clsx("block truncate", state === "rejected" ? "text-muted line-through" : "font-medium")}>
            {prompt}
          </span>
          <span className="block truncate text-sm text-muted">
            {[`#${id}`, group, expectations.tools.join(", ")].filter(Boolean).join(" · ")}
          </span>
        </span>
        <StandingBadge candidate={candidate} problem={problem} />
      </button>
    </li>
  );
});
