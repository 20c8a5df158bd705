import { useMutation, useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import clsx from "clsx";
import { Box, ChevronRight, Play } from "lucide-react";
import { useState } from "react";
import { agentNamesQuery } from "@/agents/names";
import { useCan } from "@/api/console";
import { formatTally } from "@/evaluations/parts/format";
import { isNarrowed } from "@/evaluations/parts/partial";
import { PassBar } from "@/evaluations/parts/pass-bar";
import { RunDialog } from "@/evaluations/start/run-dialog";
import { plural } from "@/lib/format";
import { useUrlState } from "@/lib/search";
import { projectsQuery } from "@/projects/queries";
import { RunBadge } from "@/runs/detail/status";
import { usedName } from "@/sandboxes/against";
import { Button } from "@/ui/button";
import { CheckField, Select } from "@/ui/field";
import { type Catalog, type Product, type ScenarioSet, setLauncher, useMayChange } from "../queries";
import { Scenarios } from "./scenarios";

type Props = { catalog: Catalog; product: Product; set: ScenarioSet };

export function SetRow({ catalog, product, set }: Props) {
  const [search, update] = useUrlState();
  const [productionOnly, setProductionOnly] = useState(false);
  const [mayChange, mayRun] = [useMayChange(), useCan("run_agents")];
  const open = search.set === set.id;
  return (
    <li aria-label={set.name}>
      <div className="flex flex-wrap items-center gap-x-4 gap-y-2 py-2 pr-3 pl-2">
        <button
          type="button"
          aria-expanded={open}
          onClick={() => update({ set: open ? undefined : set.id }, { replace: true })}
          className="flex min-w-0 grow basis-56 items-center gap-2 rounded-md px-1.5 py-0.5 text-left hover:bg-hover"
        >
          <ChevronRight className={clsx("text-muted transition-transform", open && "rotate-90")} />
          <span className="min-w-0">
            <span className="block truncate font-medium">{set.name}</span>
            <span className="block truncate text-sm text-muted">{termsOf(set)}</span>
          </span>
        </button>
        <LatestRun set={set} />
        {mayChange && mayRun && <Run catalog={catalog} product={product} set={set} productionOnly={productionOnly} />}
      </div>
      {open && (
        <Scenarios catalog={catalog} set={set}>
          {mayChange && mayRun && (
            <CheckField checked={productionOnly} onChange={(event) => setProductionOnly(event.target.checked)}>
              Run the production-only scenarios too
            </CheckField>
          )}
        </Scenarios>
      )}
    </li>
  );
}

function termsOf({ scenario_count, judge, criteria }: ScenarioSet): string {
  const scoring = judge.kind === "rules" ? "scored by rules" : `judged by ${judge.model ?? "a model"}`;
  const own = criteria.length > 0 && `${criteria.length} ${criteria.length === 1 ? "criterion" : "criteria"}`;
  return [plural(scenario_count, "scenario"), scoring, own].filter(Boolean).join(" · ");
}

function LatestRun({ set: { latest_run: run } }: { set: ScenarioSet }) {
  const layout = "flex w-32 shrink-0 items-center gap-2 whitespace-nowrap text-sm max-sm:ml-7";
  if (!run) return <span className={clsx(layout, "text-muted")}>Not run yet</span>;
  const passes = { passed: run.passed, total: run.landed_results };
  return (
    <Link
      to="/evaluations/$evaluationId"
      params={{ evaluationId: run.evaluation_id }}
      search={{ run: run.id }}
      title={`Open run #${run.number}${run.sandbox ? `, against ${usedName(run.sandbox)}` : ""}`}
      className={clsx(layout, "rounded text-soft tabular-nums hover:text-ink")}
    >
      <span className="text-muted">#{run.number}</span>
      {run.sandbox && <Box aria-label="Against a sandbox" className="shrink-0 text-muted" />}
      {run.status === "complete" ? (
        <>
          {isNarrowed(run) ? <span className="flex-1 text-warning">partial</span> : <PassBar {...passes} />}
          <span className="shrink-0">{formatTally(passes)}</span>
        </>
      ) : (
        <RunBadge run={run} />
      )}
    </Link>
  );
}

function Run({ catalog, product, set, productionOnly }: Props & { productionOnly: boolean }) {
  const agents = useQuery(agentNamesQuery).data ?? [];
  const [chosen, setChosen] = useState<string>();
  const navigate = useNavigate();
  const projects = useQuery(projectsQuery).data ?? [];
  // A project's agent alone would run with no boot and no browser.
  const lastProject = projects.find(({ agent_id }) => agent_id && agent_id === set.evaluated_agent_id);
  const id = chosen ?? product.project_id ?? product.agent_id ?? lastProject?.id ?? set.evaluated_agent_id ?? "";
  const isProject = id === product.project_id || projects.some((project) => project.id === id);
  // The product's own project runs the product's agent, if it names one.
  const target = id === product.project_id ? {} : isProject ? { project_id: id } : { agent_id: id };
  const launcher = setLauncher(catalog.id, set.id, { ...target, include_production_only: productionOnly }, isProject);
  const opening = useMutation({ mutationFn: () => launcher.estimate({}) });
  return (
    <div className="ml-7 flex items-center gap-2 sm:ml-auto">
      <div className="flex w-40 *:w-full">
        <Select label={`Target of ${set.name}`} value={id} onChange={(event) => setChosen(event.target.value)}>
          {!id && <option value="">Choose an agent</option>}
          {agents.map(({ id, label }) => (
            <option key={id} value={id}>
              {label}
            </option>
          ))}
          {projects.length > 0 && (
            <optgroup label="Projects">
              {projects.map(({ id, name }) => (
                <option key={id} value={id}>
                  {name}
                </option>
              ))}
            </optgroup>
          )}
        </Select>
      </div>
      <Button
        icon={Play}
        aria-label={`Run ${set.name}`}
        disabled={!id || !set.scenario_count || opening.isPending}
        onClick={() => opening.mutate()}
      >
        Run
      </Button>
      {opening.data && (
        <RunDialog
          evaluation={opening.data.evaluation}
          launcher={launcher}
          onClose={opening.reset}
          onStarted={(run) =>
            navigate({
              to: "/evaluations/$evaluationId",
              params: { evaluationId: run.evaluation_id },
              search: { run: run.id },
            })
          }
        />
      )}
    </div>
  );
}
