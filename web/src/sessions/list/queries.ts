import { queryOptions } from "@tanstack/react-query";
import { api, type QueryOf } from "@/api/client";
import type { ServerEvent } from "@/api/live";
import type { Search } from "@/lib/search";

const PARAMETERS = ["agent_id", "user", "source", "outcome", "from", "to", "minutes", "before", "per_page"];
const CHANGES = ["traces", "conversation", "agent", "evaluation", "evaluation_run", "recording"];

/** The URL's parameters are the API's own, and the server says what is wrong with one. */
export const askedBy = (search: Search): Search =>
  Object.fromEntries(PARAMETERS.filter((name) => search[name]).map((name) => [name, search[name]]));

export const sessionsQuery = (asked: Search) =>
  queryOptions({
    queryKey: ["sessions", asked],
    queryFn: ({ signal }) => api.get("/api/sessions", { query: asked as QueryOf<"/api/sessions">, signal }),
    staleTime: 0,
    meta: {
      refreshOn: ({ type, status }: ServerEvent) => CHANGES.includes(type) || (type === "run" && status !== "running"),
    },
  });
