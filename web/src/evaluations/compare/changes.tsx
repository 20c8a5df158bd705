import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { ArrowRight } from "lucide-react";
import { useMemo, useState } from "react";
import type { Schemas } from "@/api/client";
import { formatCount } from "@/lib/format";
import { Button } from "@/ui/button";
import { Card } from "@/ui/page";
import { inWords } from "../parts/format";
import type { RunSummary } from "../queries";
import { Part } from "../suite/frame";
import { Mark } from "../suite/marks";
import { matrixQuery, pathOf } from "../suite/queries";

type Comparison = Schemas["RunComparison"];

const AT_FIRST = 20;
const STEP = 200;
const KINDS = [
  ["regressed", "Regressed", "passed before, and no longer"],
  ["fixed", "Fixed", "now passing"],
  ["still_failing", "Still failing", "passing in neither run"],
  ["unscored", "Unscored", "that the judge failed to grade in one of the runs, so neither fixed nor regressed"],
  ["added", "Added", "only in the later run"],
  ["removed", "Removed", "only in the earlier run"],
] as const;

export function Changes({ comparison }: { comparison: Comparison }) {
  return KINDS.filter(([kind]) => comparison[kind].length).map(([kind, title, meaning]) => (
    <Part key={kind} title={title} note={`${formatCount(comparison[kind].length)} ${meaning}`}>
      <ChangeList comparison={comparison} changes={comparison[kind]} from={kind === "removed" ? "base" : "run"} />
    </Part>
  ));
}

type ListProps = { comparison: Comparison; changes: Schemas["Change"][]; from: "base" | "run" };

function ChangeList({ comparison, changes, from }: ListProps) {
  const [limit, setLimit] = useState(AT_FIRST);
  const rows = useQuery(matrixQuery(pathOf(comparison[from]))).data?.rows;
  const prompts = useMemo(() => new Map(rows?.map(({ key, prompt }) => [key, prompt])), [rows]);
  return (
    <>
      <Card>
        <ul className="divide-y">
          {changes.slice(0, limit).map(({ scenario_key: key, label, before, after }) => (
            <li key={`${key} ${label}`} className="flex flex-wrap items-center gap-x-4 gap-y-1 px-4 py-1.5">
              <div className="min-w-0 flex-1 basis-64">
                <p dir="auto" className="truncate">
                  {prompts.get(key) || key}
                </p>
                <p className="truncate text-muted text-sm">
                  <span className="font-mono text-xs">{key}</span> · {label}
                </p>
              </div>
              <div className="grid w-full grid-cols-[minmax(0,1fr)_auto_minmax(0,1fr)] items-center gap-2 lg:w-150">
                <Side run={comparison.base} scenario={key} tally={before} />
                <ArrowRight className="text-muted" />
                <Side run={comparison.run} scenario={key} tally={after} />
              </div>
            </li>
          ))}
        </ul>
      </Card>
      {changes.length > limit && (
        <Button onClick={() => setLimit(limit + STEP)}>Show more ({formatCount(changes.length - limit)} left)</Button>
      )}
    </>
  );
}

export function Side({ run, scenario, tally }: { run: RunSummary; scenario: string; tally: Schemas["Tally"] | null }) {
  if (!tally) return <span className="px-1.5 text-muted text-sm">not in #{run.number}</span>;
  return (
    <Link
      to="/evaluations/$evaluationId"
      params={{ evaluationId: run.evaluation_id }}
      search={{ run: run.id, scenario }}
      title={`Open it in run #${run.number}`}
      className="flex min-h-7 flex-wrap items-center gap-x-1.5 rounded-md px-1.5 hover:bg-hover"
    >
      <Mark {...tally} />
      {tally.fault && <span className="text-danger text-sm">{inWords(tally.fault)}</span>}
    </Link>
  );
}
