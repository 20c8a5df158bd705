import { keepPreviousData, queryOptions, useMutation, useQueryClient } from "@tanstack/react-query";
import { api, type QueryOf, type Schemas } from "@/api/client";
import { refreshOn } from "@/api/live";

export type Rule = Schemas["RuleRow"];
export type Scores = Schemas["LiveScores"];
export type ScoresFilter = QueryOf<"/api/live_scoring/rules/{rule_id}/scores">;

const pathOf = (rule_id: string) => ({ rule_id });

export const rulesQuery = queryOptions({
  queryKey: ["live-scoring", "rules"],
  queryFn: async ({ signal }) => (await api.get("/api/live_scoring/rules", { signal })).rules,
  meta: refreshOn("live_scoring", "agent"),
});

export const scoresQuery = (id: string, query: ScoresFilter) =>
  queryOptions({
    queryKey: ["live-scores", id, query],
    queryFn: ({ signal }) => api.get("/api/live_scoring/rules/{rule_id}/scores", { path: pathOf(id), query, signal }),
    placeholderData: keepPreviousData,
    meta: { refreshOn: (event) => event.type === "live_scoring" && event.id === id && event.status !== "deleted" },
  });

function useRuleMutation<Input, Reply>(mutationFn: (input: Input) => Promise<Reply>, showsOwnError = true) {
  const client = useQueryClient();
  return useMutation({
    mutationFn,
    onSuccess: () => client.invalidateQueries({ queryKey: rulesQuery.queryKey }),
    meta: { showsOwnError },
  });
}

export const useCreateRule = () =>
  useRuleMutation((rule: Schemas["NewRule"]) => api.post("/api/live_scoring/rules", { body: { rule } }));

export const useChangeRule = (id: string, showsOwnError = true) =>
  useRuleMutation(
    (rule: Schemas["RuleChanges"]) =>
      api.patch("/api/live_scoring/rules/{rule_id}", { path: pathOf(id), body: { rule } }),
    showsOwnError,
  );

export const useDeleteRule = (id: string) =>
  useRuleMutation<void, unknown>(() => api.delete("/api/live_scoring/rules/{rule_id}", { path: pathOf(id) }));
