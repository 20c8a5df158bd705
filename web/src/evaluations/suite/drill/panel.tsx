import { useQuery } from "@tanstack/react-query";
import { ChevronDown, ChevronUp, SearchX, X } from "lucide-react";
import { useEffect, useRef } from "react";
import { formatCount } from "@/lib/format";
import { useHotkeys } from "@/lib/hotkeys";
import { useUrlState } from "@/lib/search";
import { IconButton } from "@/ui/button";
import { PaneHeader } from "@/ui/page";
import { EmptyState, Loaded, Loading } from "@/ui/states";
import { EstimateLegend } from "../../parts/cost";
import { type Evaluation, type Selection, scenariosQuery } from "../../queries";
import type { Sheet } from "../matrix/sheet";
import { drillDownQuery, pathOf, type Row, type Run } from "../queries";
import { ScenarioActions } from "./actions";
import { Asked } from "./asked";
import { ModelAnswer } from "./model";

type Props = {
  evaluation: Evaluation;
  run: Run | undefined;
  sheet: Sheet;
  scenarioKey: string;
  onRun?: (selection: Selection) => void;
};

/** One scenario, over the matrix. `j` and `k` go through the rows that the filters keep. */
export function DrillDown({ evaluation, run, sheet, scenarioKey, onRun }: Props) {
  const [, update] = useUrlState();
  const panel = useRef<HTMLElement>(null);
  useEffect(() => {
    const opener = document.activeElement;
    panel.current?.focus();
    return () => void (opener instanceof HTMLElement && opener.focus({ preventScroll: true }));
  }, []);

  const row = sheet.find(scenarioKey);
  const index = sheet.shown.findIndex(({ key }) => key === scenarioKey);
  const [previous, next] = [sheet.shown[index - 1], sheet.shown[index + 1]];
  const go = (to: Row | undefined) => to && update({ scenario: to.key }, { replace: true });
  const close = () => update({ scenario: undefined });
  useHotkeys({ j: () => go(next), k: () => go(previous), Escape: close });

  return (
    <section
      ref={panel}
      tabIndex={-1}
      aria-label={`Scenario ${scenarioKey}`}
      className="absolute inset-y-0 right-0 z-30 flex w-full flex-col bg-surface shadow-float outline-none md:w-[min(56rem,70%)] md:border-line-strong md:border-l"
    >
      <PaneHeader title={<span className="font-mono">{scenarioKey}</span>}>
        <span className="mr-auto truncate">
          {[row?.group, run && `run #${run.number}`].filter(Boolean).join(" · ")}
        </span>
        {index >= 0 && (
          <span className="whitespace-nowrap tabular-nums max-sm:hidden">
            {formatCount(index + 1)} of {formatCount(sheet.shown.length)}
          </span>
        )}
        <IconButton size="sm" icon={ChevronUp} label="Previous (k)" disabled={!previous} onClick={() => go(previous)} />
        <IconButton size="sm" icon={ChevronDown} label="Next (j)" disabled={!next} onClick={() => go(next)} />
        <IconButton size="sm" icon={X} label="Close (Esc)" onClick={close} />
      </PaneHeader>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div key={scenarioKey} tabIndex={0} className="relative min-h-0 flex-1 space-y-4 overflow-y-auto p-4">
        {row && evaluation.kind === "scenario" && (
          <ScenarioActions evaluation={evaluation} run={run} row={row} onRun={onRun} />
        )}
        {row &&
          (run && row.cells.length ? (
            <Results run={run} row={row} sheet={sheet} />
          ) : (
            <Unrun id={evaluation.id} row={row} />
          ))}
        {!row && (sheet.loading ? <Loading /> : <EmptyState icon={SearchX} title="There is no such scenario" />)}
      </div>
    </section>
  );
}

function Results({ run, row, sheet }: { run: Run; row: Row; sheet: Sheet }) {
  const query = useQuery(drillDownQuery(pathOf(run), row.key));
  return (
    <Loaded query={query}>
      {({ scenario, results }) => (
        <>
          <Asked scenario={scenario} />
          <div className="grid grid-cols-[repeat(auto-fit,minmax(min(22rem,100%),1fr))] items-start gap-3">
            {sheet.models.map((label) => (
              <ModelAnswer
                key={label}
                run={run}
                label={label}
                expected={scenario.expectations.tools}
                trials={results.filter((result) => result.label === label)}
              />
            ))}
          </div>
          {row.estimated && Boolean(row.cost || row.judge_cost) && <EstimateLegend />}
        </>
      )}
    </Loaded>
  );
}

function Unrun({ id, row }: { id: string; row: Row }) {
  const scenario = useQuery(scenariosQuery(id)).data?.scenarios.find(({ key }) => key === row.key);
  return scenario && <Asked scenario={scenario} />;
}
