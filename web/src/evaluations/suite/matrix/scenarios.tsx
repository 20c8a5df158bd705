import { Play, SearchX, X } from "lucide-react";
import type { ReactNode } from "react";
import { sum } from "@/lib/collections";
import { formatCount, plural } from "@/lib/format";
import { useHotkeys } from "@/lib/hotkeys";
import { useUrlState } from "@/lib/search";
import { Button } from "@/ui/button";
import { CheckField, Select } from "@/ui/field";
import { Card } from "@/ui/page";
import { SearchField } from "@/ui/search-field";
import { EmptyState, Loaded } from "@/ui/states";
import { inWords } from "../../parts/format";
import type { Evaluation, Selection } from "../../queries";
import { Part } from "../frame";
import type { Run } from "../queries";
import { NO_FILTERS, type Sheet } from "./sheet";
import { MatrixTable } from "./table";

const MOST_CHIPS = 12;

type Props = { evaluation: Evaluation; run: Run | undefined; sheet: Sheet; onRun?: (selection: Selection) => void };

export function Scenarios({ evaluation, run, sheet, onRun }: Props) {
  const [search, update] = useUrlState();
  const { groups, shown, absent } = sheet;
  const noun = evaluation.kind === "scenario" ? "scenario" : "sample";
  const total = sum([...groups.values()], (rows) => rows.length);
  const [first] = shown;
  useHotkeys({ j: first && !search.scenario ? () => update({ scenario: first.key }) : undefined });
  if (sheet.query.data && !total && noun === "sample") return null;

  const count = `${shown.length < total ? `${formatCount(shown.length)} of ` : ""}${plural(total, noun)}`;
  const flag = (name: string, label: string) => (
    <CheckField
      checked={!!search[name]}
      onChange={(event) => update({ [name]: event.target.checked ? "1" : undefined })}
    >
      {label}
    </CheckField>
  );
  const filters = (
    <>
      {search.fault && (
        <Button
          icon={X}
          aria-label={`Remove the filter ${inWords(search.fault)}`}
          onClick={() => update({ fault: undefined })}
        >
          {inWords(search.fault)}
        </Button>
      )}
      {(absent > 0 || search.rest) && flag("rest", `Show ${formatCount(absent)} not in this run`)}
      {run && flag("failed", "Failed only")}
      <div className="flex max-sm:w-full">
        <SearchField
          label={`Search the ${noun}s`}
          placeholder="Prompt, key or tool"
          value={search.q ?? ""}
          onChange={(q) => update({ q: q || undefined }, { replace: true })}
        />
      </div>
    </>
  );

  return (
    <Part
      id="scenarios"
      title={noun === "scenario" ? "Scenarios" : "Samples"}
      note={total > 0 && count}
      actions={filters}
    >
      <Groups sheet={sheet}>
        {onRun && search.group && evaluation.groups.includes(search.group) && (
          <Button size="sm" variant="ghost" icon={Play} onClick={() => onRun({ group: search.group })}>
            Run this group
          </Button>
        )}
      </Groups>
      <Card>
        <Loaded query={sheet.query}>
          {() =>
            shown.length ? (
              <MatrixTable run={run} noun={noun} sheet={sheet} />
            ) : (
              <EmptyState icon={SearchX} title={total ? `No ${noun} matches` : "There are no scenarios"}>
                {total > 0 && <Button onClick={() => update(NO_FILTERS)}>Clear the filters</Button>}
              </EmptyState>
            )
          }
        </Loaded>
      </Card>
    </Part>
  );
}

function Groups({ sheet: { groups }, children }: { sheet: Sheet; children: ReactNode }) {
  const [{ group }, update] = useUrlState();
  if (groups.size < 2 && group === undefined) return null;
  const names = [...groups.keys()];
  const chip = (value: string | undefined, label: string, count?: number) => (
    <Button key={String(value)} size="sm" aria-pressed={value === group} onClick={() => update({ group: value })}>
      <span className="max-w-48 truncate">{label}</span>
      {count !== undefined && <span className="font-normal text-muted text-xs tabular-nums">{formatCount(count)}</span>}
    </Button>
  );
  return (
    <fieldset aria-label="Groups" className="flex min-w-0 flex-wrap items-center gap-1.5">
      {chip(undefined, "All")}
      {names
        .filter((name, index) => index < MOST_CHIPS || name === group)
        .map((name) => chip(name, name || "No group", groups.get(name)?.length))}
      {names.length > MOST_CHIPS && (
        <Select
          label="Other groups"
          value=""
          onChange={(event) => update({ group: names[Number(event.target.value)] })}
        >
          <option value="">{formatCount(names.length - MOST_CHIPS)} more</option>
          {names.slice(MOST_CHIPS).map((name, index) => (
            <option key={name} value={MOST_CHIPS + index}>
              {name || "No group"}
            </option>
          ))}
        </Select>
      )}
      {children}
    </fieldset>
  );
}
