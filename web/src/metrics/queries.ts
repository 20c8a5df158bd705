import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import { api, type QueryOf, type Schemas } from "@/api/client";
import { refreshOn } from "@/api/live";
import type { Search } from "@/lib/search";

export type Report = Schemas["MetricsReport"];
export type Bucket = Schemas["Bucket"];

export const REFRESH_SECONDS = 60;

const PARAMETERS = ["range", "hours", "agent", "service", "environment", "release", "source"];

export function metricsQuery(search: Search) {
  const query: QueryOf<"/api/metrics"> = Object.fromEntries(PARAMETERS.map((key) => [key, search[key] || undefined]));
  return queryOptions({
    queryKey: ["metrics", query],
    queryFn: ({ signal }) => api.get("/api/metrics", { query, signal }),
    placeholderData: keepPreviousData,
    refetchInterval: REFRESH_SECONDS * 1000,
    refetchOnWindowFocus: true,
    meta: refreshOn("prices"),
  });
}
