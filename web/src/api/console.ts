import { queryOptions, useSuspenseQuery } from "@tanstack/react-query";
import { api, csrfToken } from "./client";
import { refreshOn } from "./live";

export const consoleQuery = queryOptions({
  queryKey: ["console"],
  staleTime: Number.POSITIVE_INFINITY,
  meta: refreshOn("members"), // A role may have changed.
  async queryFn() {
    const info = await api.get("/api/console", {});
    csrfToken.set(info.csrf_token);
    return info;
  },
});

/** How this console is set up, and who is looking at it. Loaded before any page. */
export const useConsole = () => useSuspenseQuery(consoleQuery).data;

export type Action = ReturnType<typeof useConsole>["permissions"][number];

export const useCan = (action: Action): boolean => useConsole().permissions.includes(action);
