import { X } from "lucide-react";
import { plural } from "@/lib/format";
import { useUrlState } from "@/lib/search";
import { formatMoment, withZone } from "@/lib/time";
import { Button, IconButton } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { DeleteTraces } from "../delete";
import { ExportMenu } from "../export";
import { activeFilters } from "../filters/fields";
import { describeRange } from "../filters/time-range";
import type { TraceFilter } from "../queries";
import type { LiveList } from "./live-list";

/** Some traces by id, or all that match the filter, loaded or not. */
export type Selection = ReadonlySet<string> | "all";

type Props = { list: LiveList; filter: TraceFilter; selection: Selection; onSelect: (selection: Selection) => void };

export function SelectionBar({ list, filter, selection, onSelect }: Props) {
  // "All" ends at the newest row on screen, so that traces which nobody has seen are not deleted with it.
  const justAfterNewest = Date.parse(list.rows[0]?.timestamp ?? "") + 1;
  const endsSooner = filter.until && Date.parse(withZone(filter.until)) < justAfterNewest;
  const until = endsSooner ? filter.until : new Date(justAfterNewest).toISOString();
  const target = selection === "all" ? { filter: { ...filter, until } } : { ids: [...selection] };
  const subject = selection === "all" ? "all matching traces" : plural(selection.size, "trace");
  const clear = () => onSelect(new Set());

  return (
    <div
      role="toolbar"
      aria-label="Selection"
      className="floating absolute inset-x-2 bottom-4 mx-auto flex w-fit flex-wrap items-center justify-center gap-2 py-1.5 pr-1.5 pl-3.5"
    >
      <span className="pr-1 font-medium tabular-nums first-letter:uppercase">{subject}</span>
      {selection !== "all" && list.query.hasNextPage && (
        <Button variant="ghost" onClick={() => onSelect("all")}>
          Select all matching
        </Button>
      )}
      <ExportMenu target={target} />
      <DeleteTraces
        target={target}
        title={`Delete ${subject}?`}
        details={selection === "all" && <Matching newest={justAfterNewest - 1} />}
        onDeleted={() => list.reload().then(clear)}
      />
      <IconButton icon={X} label="Clear the selection" onClick={clear} />
    </div>
  );
}

function Matching({ newest }: { newest: number }) {
  const [search] = useUrlState();
  const conditions = [
    ...(search.q ? [`Search: ${search.q}`] : []),
    ...activeFilters(search).map(({ name, shown }) => `${name}: ${shown}`),
    ...(search.minutes || search.since || search.until ? [describeRange(search)] : []),
  ];
  const title = `Every trace up to ${formatMoment(newest)}${conditions.length ? " that matches" : ", with no filter"}`;
  return (
    <Callout tone="danger" title={title}>
      {conditions.length > 0 && <p>{conditions.join(" · ")}</p>}
    </Callout>
  );
}
