import { queryOptions } from "@tanstack/react-query";
import { api } from "@/api/client";
import { refreshOn } from "@/api/live";

export const accountQuery = queryOptions({
  queryKey: ["members", "account"],
  queryFn: ({ signal }) => api.get("/api/account", { signal }),
  meta: refreshOn("members"),
});
