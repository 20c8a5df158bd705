import { queryOptions } from "@tanstack/react-query";
import { api, type QueryOf, type Schemas } from "@/api/client";
import { refreshOn, type ServerEvent } from "@/api/live";

export type TraceRow = Schemas["TraceRow"];
export type Trace = Schemas["TraceDetail"];
export type Span = Schemas["SpanRow"];
export type TraceFilter = Omit<QueryOf<"/api/traces">, "per_page" | "before">;

export const facetsQuery = queryOptions({
  queryKey: ["facets"],
  queryFn: ({ signal }) => api.get("/api/traces/facets", { signal }),
});

export const ingestStatusQuery = queryOptions({
  queryKey: ["ingest-status"],
  queryFn: ({ signal }) => api.get("/api/ingest_status", { signal }),
  meta: refreshOn("ingest", "traces", "trace"),
});

const changes = (traceId: string) => (event: ServerEvent) =>
  event.type === "prices" || event.type === "live_scoring" || (event.type === "trace" && event.id === traceId);

export const traceQuery = (traceId: string) =>
  queryOptions({
    queryKey: ["trace", traceId],
    async queryFn({ signal }) {
      const request = { path: { id: traceId }, query: { attributes: false }, signal };
      return (await api.get("/api/traces/{id}", request)).trace;
    },
    gcTime: 60_000,
    meta: { refreshOn: changes(traceId) },
  });

export const spanQuery = (traceId: string, spanId: string) =>
  queryOptions({
    queryKey: ["trace", traceId, spanId],
    async queryFn({ signal }) {
      const path = { id: traceId, span_id: spanId };
      return (await api.get("/api/traces/{id}/spans/{span_id}", { path, signal })).span;
    },
    gcTime: 60_000,
  });

/** A trace's line of the list: cheap enough to read whenever anything arrives. Null while there is no such trace. */
export const traceRowQuery = (traceId: string) =>
  queryOptions({
    queryKey: ["trace-row", traceId],
    queryFn: async ({ signal }) =>
      (await api.get("/api/traces", { query: { trace_id: [traceId] }, signal })).traces[0] ?? null,
    gcTime: 0,
    meta: refreshOn("traces"),
  });
