import { queryOptions, useMutation } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import type { ServerEvent } from "@/api/live";
import { type RunSummary, useEvaluationMutation } from "../queries";

export type Run = Schemas["EvaluationRunDetail"];
export type Row = Schemas["MatrixRow"];
export type Cell = Schemas["Cell"];
export type Result = Schemas["ResultRow"];
export type Scenario = Schemas["Scenario"];
export type RunPath = { evaluation_id: string; run_id: string };

export const pathOf = (run: RunSummary): RunPath => ({ evaluation_id: run.evaluation_id, run_id: run.id });
export const isUnderWay = ({ status }: RunSummary): boolean => status === "pending" || status === "running";

/** The console prices its own judge from tokens. A published run may bring its own figure. */
export const isJudgeEstimated = ({ published, costs, models }: Run): boolean =>
  !published ||
  costs.run.cost_basis === "estimated" ||
  (costs.run.cost_basis === "mixed" && !Object.values(models).some((model) => model.estimated));

export const hasEstimate = ({ costs: { run } }: Run): boolean => Boolean(run.total) && run.cost_basis !== "reported";

const keyOf = ({ evaluation_id, run_id }: RunPath, ...rest: unknown[]) => [
  "evaluations",
  evaluation_id,
  run_id,
  ...rest,
];

const following = ({ evaluation_id, run_id }: RunPath) => ({
  refreshOn: ({ type, id }: ServerEvent) =>
    (type === "evaluation_run" && id === run_id) || (type === "evaluation" && id === evaluation_id),
});

const MOST_RUNS = 500;
const REST_PER_READ = 4;
const restsUntil = new Map<string, number>();

/** Results land several times a second, and reading a large run again at each would take the server from running it. */
async function paced<T>(name: string, read: () => Promise<T>, goesOn: (reply: T) => boolean): Promise<T> {
  const rest = (restsUntil.get(name) ?? 0) - Date.now();
  if (rest > 0) await new Promise((resolve) => setTimeout(resolve, rest));
  const began = Date.now();
  const reply = await read();
  if (goesOn(reply)) restsUntil.set(name, Date.now() + (Date.now() - began) * REST_PER_READ);
  else restsUntil.delete(name);
  return reply;
}

/** A run without its results. `model` narrows its fix items. */
export const runQuery = (path: RunPath, model?: string) =>
  queryOptions({
    queryKey: keyOf(path, "run", model),
    async queryFn({ signal }) {
      const options = { path, query: { results: false, model }, signal };
      const read = async () => (await api.get("/api/evaluations/{evaluation_id}/runs/{run_id}", options)).run;
      return paced(`run ${path.run_id} ${model}`, read, isUnderWay);
    },
    meta: following(path),
  });

/** Further back than the evaluation's own list of runs. */
export const historyQuery = (evaluation_id: string) =>
  queryOptions({
    queryKey: ["evaluations", evaluation_id, "history"],
    async queryFn({ signal }) {
      const options = { path: { evaluation_id }, query: { runs: MOST_RUNS }, signal };
      return (await api.get("/api/evaluations/{evaluation_id}", options)).evaluation.runs;
    },
  });

export const matrixQuery = (path: RunPath, underWay = false) =>
  queryOptions({
    queryKey: keyOf(path, "matrix"),
    queryFn: ({ signal }) =>
      paced(
        `matrix ${path.run_id}`,
        () => api.get("/api/evaluations/{evaluation_id}/runs/{run_id}/matrix", { path, signal }),
        () => underWay,
      ),
    meta: following(path),
  });

export const drillDownQuery = (path: RunPath, key: string) =>
  queryOptions({
    queryKey: keyOf(path, "scenario", key),
    queryFn: ({ signal }) =>
      api.get("/api/evaluations/{evaluation_id}/runs/{run_id}/scenario", { path, query: { key }, signal }),
    meta: following(path),
  });

export const comparisonQuery = (path: RunPath, base: string | undefined) =>
  queryOptions({
    queryKey: keyOf(path, "comparison", base),
    queryFn: ({ signal }) =>
      api.get("/api/evaluations/{evaluation_id}/runs/{run_id}/compare", { path, query: { base }, signal }),
    meta: following(path),
  });

export const readFixPrompt = async (path: RunPath, item: number, model: string | undefined) =>
  (await api.get("/api/evaluations/{evaluation_id}/runs/{run_id}/fix_prompt", { path, query: { item, model } }))
    .markdown;

export const useCancelRun = (path: RunPath) =>
  useEvaluationMutation(() => api.post("/api/evaluations/{evaluation_id}/runs/{run_id}/cancel", { path }), false);

export const useOverrule = (path: RunPath, result_id: string) =>
  useEvaluationMutation(
    (body: Schemas["NewOverruling"]) =>
      api.put("/api/evaluations/{evaluation_id}/runs/{run_id}/results/{result_id}/overruling", {
        path: { ...path, result_id },
        body,
      }),
    false,
  );

export type ScenarioPath = { evaluation_id: string; scenario_id: string };

export const useChangeScenario = (path: ScenarioPath, showsOwnError = true) =>
  useEvaluationMutation(
    (scenario: Schemas["ScenarioChanges"]) =>
      api.patch("/api/evaluations/{evaluation_id}/scenarios/{scenario_id}", { path, body: { scenario } }),
    showsOwnError,
  );

export const useRemoveScenario = (path: ScenarioPath) =>
  useEvaluationMutation(() => api.delete("/api/evaluations/{evaluation_id}/scenarios/{scenario_id}", { path }));

export const useDeleteEvaluation = (evaluation_id: string, onSuccess: () => Promise<void>) =>
  useMutation({
    mutationFn: () => api.delete("/api/evaluations/{evaluation_id}", { path: { evaluation_id } }),
    onSuccess,
    meta: { showsOwnError: true },
  });
