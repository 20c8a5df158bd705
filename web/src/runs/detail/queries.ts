import { queryOptions, useMutation, useQueryClient } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import type { ServerEvent } from "@/api/live";

export type Run = Schemas["RunSummary"];
export type RunDetail = Schemas["RunDetail"];
export type RunStatus = Run["status"];

// No event says that a run has come to wait for a process.
const RECHECK_MS = 5000;

export const isWorking = (status: RunStatus | undefined): boolean => status === "pending" || status === "running";
export const isInFlight = (status: RunStatus | undefined): boolean => isWorking(status) || status === "awaiting_input";
/** A run that a person has interrupted keeps its status. */
export const isPaused = (run: Partial<Run>): boolean => run.intervention === "paused" && isWorking(run.status);

const concerns = (runId: string) => (event: ServerEvent) =>
  event.type === "run" ? event.id === runId : event.type === "input_request" || event.type === "conversation";

export const runQuery = (runId: string) =>
  queryOptions({
    queryKey: ["run", runId],
    queryFn: ({ signal }) => api.get("/api/runs/{run_id}", { path: { run_id: runId }, signal }),
    // Events refresh only what is on screen, and a run may have moved on since.
    staleTime: 0,
    gcTime: 60_000,
    refetchInterval: ({ state }) => isWorking(state.data?.run.status) && RECHECK_MS,
    meta: { refreshOn: concerns(runId) },
  });

/** The run that made a trace, or null. */
export const runOfTraceQuery = (traceId: string) =>
  queryOptions({
    queryKey: ["run-of-trace", traceId],
    queryFn: async ({ signal }) =>
      (await api.get("/api/runs", { query: { trace_id: traceId, per_page: 1 }, signal })).runs[0] ?? null,
    meta: { refreshOn: (event: ServerEvent) => event.type === "run" },
  });

export function useCancel(runId: string) {
  const client = useQueryClient();
  return useMutation({
    mutationFn: () => api.post("/api/runs/{run_id}/cancel", { path: { run_id: runId } }),
    onSuccess: () => client.invalidateQueries({ queryKey: runQuery(runId).queryKey }),
  });
}
