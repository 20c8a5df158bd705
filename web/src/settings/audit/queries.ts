import { infiniteQueryOptions, keepPreviousData } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import type { Action } from "@/api/console";
import type { Search } from "@/lib/search";

export type Entry = Schemas["AuditLogEntry"];

export const FILTERS = ["q", "action", "outcome", "door", "minutes"] as const;

export function auditQuery({ q, action, outcome, door, minutes }: Search) {
  const filters = {
    q,
    action: action as Action | undefined,
    outcome: outcome as Entry["outcome"] | undefined,
    door: door as Entry["door"] | undefined,
    minutes: Number(minutes) || undefined,
  };
  return infiniteQueryOptions({
    queryKey: ["audit-log", filters],
    queryFn: ({ signal, pageParam }) => api.get("/api/audit_log", { query: { ...filters, before: pageParam }, signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_before,
    placeholderData: keepPreviousData,
    staleTime: 0, // No event tells of an entry, since every member's page would hear it.
  });
}
