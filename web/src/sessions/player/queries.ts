import { queryOptions } from "@tanstack/react-query";
import { ApiError, api, type Schemas } from "@/api/client";
import type { ServerEvent } from "@/api/live";
import { queryClient } from "@/api/query-client";

export type Timeline = Schemas["Timeline"];

const KINDS = ["context", "run", "scenario_result"] as const;
const UNDER_WAY_REFRESH_MS = 2000;

async function readTimeline(given: string | undefined, id: string, signal: AbortSignal): Promise<Timeline> {
  if (!given) return api.get("/api/session_recordings/{recording_id}/timeline", { path: { recording_id: id }, signal });
  const kind = KINDS.find((known) => known === given);
  if (!kind) throw new ApiError("There is no such kind of session.", 404);
  return api.get("/api/sessions/{kind}/{session_id}/timeline", { path: { kind, session_id: id }, signal });
}

function mayChange({ session }: Timeline, { type, id }: ServerEvent): boolean {
  if (type === "run") return session.kind === "context" || session.run_ids.includes(id ?? "");
  if (type === "traces") return session.kind === "context" && session.run_ids.length === 0;
  return type === "recording";
}

/** Without a `kind`, the timeline of a recording. */
export function timelineQuery(kind: string | undefined, id: string) {
  const queryKey = ["timeline", kind, id];
  return queryOptions({
    queryKey,
    queryFn: ({ signal }) => readTimeline(kind, id, signal),
    staleTime: 0,
    refetchInterval: ({ state }) => !state.error && !!state.data?.session.is_under_way && UNDER_WAY_REFRESH_MS,
    meta: {
      refreshOn(event) {
        const timeline = queryClient.getQueryData<Timeline>(queryKey);
        return !timeline || mayChange(timeline, event);
      },
    },
  });
}
