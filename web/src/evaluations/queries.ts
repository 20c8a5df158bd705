import { keepPreviousData, queryOptions, useMutation, useQueryClient } from "@tanstack/react-query";
import { api, type QueryOf, type Schemas } from "@/api/client";
import { refreshOn } from "@/api/live";

export type EvaluationRow = Schemas["EvaluationRow"];
export type Evaluation = Schemas["EvaluationDetail"];
export type Outline = Schemas["EvaluationOutline"];
export type EvaluationList = Schemas["EvaluationList"];
export type RunSummary = Schemas["EvaluationRunSummary"];
export type Selection = Schemas["Selection"];
export type EvaluationChanges = Schemas["EvaluationChanges"];
export type EvaluationFilter = QueryOf<"/api/evaluations">;

// An edit to an agent changes the standing of its evaluations.
const STANDING = refreshOn("evaluation", "evaluation_run", "agent");
const pathOf = (evaluation_id: string) => ({ evaluation_id });

export const evaluationsQuery = (query: EvaluationFilter) =>
  queryOptions({
    queryKey: ["evaluations", "list", query],
    queryFn: ({ signal }) => api.get("/api/evaluations", { query, signal }),
    placeholderData: keepPreviousData,
    meta: STANDING,
  });

export const evaluationQuery = (id: string) =>
  queryOptions({
    queryKey: ["evaluations", id, "record"],
    queryFn: async ({ signal }) =>
      (await api.get("/api/evaluations/{evaluation_id}", { path: pathOf(id), signal })).evaluation,
    meta: STANDING,
  });

export const scenariosQuery = (id: string) =>
  queryOptions({
    queryKey: ["evaluations", id, "scenarios"],
    queryFn: ({ signal }) => api.get("/api/evaluations/{evaluation_id}/scenarios", { path: pathOf(id), signal }),
    meta: { refreshOn: (event) => event.type === "evaluation" && event.id === id },
  });

/** It settles once the pages show the change, without waiting for the event that announces it. */
export function useEvaluationMutation<Input, Reply>(
  mutationFn: (input: Input) => Promise<Reply>,
  showsOwnError = true,
) {
  const client = useQueryClient();
  return useMutation({
    mutationFn,
    onSuccess: () => client.invalidateQueries({ queryKey: ["evaluations"] }),
    meta: { showsOwnError },
  });
}

export const useCreateEvaluation = () =>
  useEvaluationMutation((evaluation: Schemas["NewEvaluation"]) =>
    api.post("/api/evaluations", { body: { evaluation } }),
  );

export const changeEvaluation = (id: string, evaluation: EvaluationChanges) =>
  api.patch("/api/evaluations/{evaluation_id}", { path: pathOf(id), body: { evaluation } });

export const useChangeEvaluation = (id: string, showsOwnError = true) =>
  useEvaluationMutation((changes: EvaluationChanges) => changeEvaluation(id, changes), showsOwnError);

export const useReplaceScenarios = (id: string) =>
  useEvaluationMutation((body: Schemas["ScenarioReplacement"]) =>
    api.put("/api/evaluations/{evaluation_id}/scenarios", { path: pathOf(id), body }),
  );

/** Where a run ran, for another like it. A project's agent has whichever sandbox the project has by then. */
export const placeOf = (run: RunSummary | undefined): Selection => ({
  sandbox_id: run?.is_own_sandbox ? undefined : run?.sandbox?.session_id,
  browser: run?.terms.browser,
});
