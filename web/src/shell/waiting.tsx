import { useQuery } from "@tanstack/react-query";
import { api } from "@/api/client";
import { useConsole } from "@/api/console";
import { refreshOn } from "@/api/live";

const MOST_SHOWN = 999;

/** How many input requests wait for a person. */
export function useWaiting(): number {
  const { data } = useQuery({
    queryKey: ["input-requests", "total"],
    queryFn: async ({ signal }) =>
      (await api.get("/api/input_requests", { query: { per_page: 1 }, signal })).meta.total,
    enabled: !useConsole().traces_only,
    meta: refreshOn("input_request", "agent"),
  });
  return data ?? 0;
}

export function WaitingBadge({ count }: { count: number }) {
  return (
    <span className="ml-auto min-w-4.5 rounded-full bg-warning-wash px-1.25 text-center text-xs font-semibold text-warning tabular-nums ring-1 ring-warning/35">
      {count > MOST_SHOWN ? `${MOST_SHOWN}+` : count}
      <span className="sr-only"> waiting for input</span>
    </span>
  );
}
