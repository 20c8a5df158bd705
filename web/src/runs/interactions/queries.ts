import { infiniteQueryOptions, keepPreviousData, queryOptions } from "@tanstack/react-query";
import { api, type QueryOf, type Schemas } from "@/api/client";
import { refreshOn, type ServerEvent } from "@/api/live";

export type InteractionRow = Schemas["InteractionRow"];
export type Interaction = Schemas["InteractionDetail"];
export type InteractionRun = Schemas["InteractionRun"];

const CHANGES = ["traces", "conversation", "agent"];

export const interactionsQuery = (query: QueryOf<"/api/interactions">) =>
  queryOptions({
    queryKey: ["interactions", query],
    queryFn: ({ signal }) => api.get("/api/interactions", { query, signal }),
    staleTime: 0,
    meta: {
      refreshOn: ({ type, status }: ServerEvent) => CHANGES.includes(type) || (type === "run" && status !== "running"),
    },
  });

export const interactionQuery = (id: string) =>
  infiniteQueryOptions({
    queryKey: ["interaction", id],
    initialPageParam: undefined as string | undefined,
    async queryFn({ pageParam: before, signal }) {
      const request = { path: { interaction_id: id }, query: { before, limit: 100 }, signal };
      return (await api.get("/api/interactions/{interaction_id}", request)).interaction;
    },
    getNextPageParam: (page) => page.earlier ?? undefined,
    gcTime: 0,
    meta: { refreshOn: (event: ServerEvent) => event.type === "conversation" && event.id === id },
  });

/** Events name no conversation. This small read tells whether its newest run or trace has changed. */
export const newestQuery = ({ id, source, conversation }: Interaction) =>
  queryOptions({
    queryKey: ["interaction-newest", id],
    async queryFn({ signal }) {
      if (source === "platform") {
        const [run] = (await api.get("/api/runs", { query: { context_id: id, per_page: 1 }, signal })).runs;
        return [run?.id, run?.status, run?.tokens].join();
      }
      const among = conversation ? { conversation } : { trace_id: [id.replace(/^trace-/, "")] };
      const [trace] = (await api.get("/api/traces", { query: { ...among, per_page: 1 }, signal })).traces;
      return [trace?.trace_id, trace?.span_count].join();
    },
    gcTime: 0,
    meta: refreshOn(source === "platform" ? "run" : "traces"),
  });

export const waitingQuery = (query: QueryOf<"/api/input_requests">) =>
  queryOptions({
    queryKey: ["input-requests", query],
    queryFn: ({ signal }) => api.get("/api/input_requests", { query, signal }),
    placeholderData: keepPreviousData,
    staleTime: 0,
    meta: refreshOn("input_request", "agent"),
  });
