import { hashKey, type InfiniteData, queryOptions, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useMemo, useState } from "react";
import { api, type Schemas } from "@/api/client";
import { onServerEvent, refreshOn } from "@/api/live";
import { queryClient } from "@/api/query-client";
import { chunks } from "@/lib/collections";
import type { TraceFilter, TraceRow } from "../queries";
import { IDS_PER_REQUEST } from "../target";

type TracePage = Schemas["TracePage"];
type Pages = InfiniteData<TracePage, string | null>;

const PER_PAGE = 50;
const SHOWN = ["trace-list", "shown"] as const;

const newestQuery = (filter: TraceFilter) =>
  queryOptions({
    queryKey: ["trace-list", "newest", filter],
    queryFn: ({ signal }) => api.get("/api/traces", { query: { ...filter, per_page: PER_PAGE }, signal }),
    staleTime: 0,
    meta: refreshOn("traces", "trace", "prices"),
  });

/** Rewrites rows where they stand, in every list that is kept. Undefined removes one. */
function reviseRows(revise: (row: TraceRow) => TraceRow | undefined): void {
  queryClient.setQueriesData<Pages>({ queryKey: SHOWN }, (data) => {
    const pages = data?.pages.map((page) => ({ ...page, traces: page.traces.flatMap((row) => revise(row) ?? []) }));
    return data && pages && { ...data, pages };
  });
}

const byId = (rows: TraceRow[]) => new Map(rows.map((row) => [row.trace_id, row]));

const touched = new Set<string>();

/** Reads again the kept rows that were rated or deleted, however far down they are. */
async function rereadTouched(): Promise<void> {
  const lists = queryClient.getQueriesData<Pages>({ queryKey: SHOWN });
  const kept = byId(lists.flatMap(([, data]) => data?.pages.flatMap((page) => page.traces) ?? []));
  const ids = [...touched].filter((id) => kept.has(id));
  touched.clear();
  for (const trace_id of chunks(ids, IDS_PER_REQUEST)) {
    const fresh = byId((await api.get("/api/traces", { query: { trace_id, per_page: IDS_PER_REQUEST } })).traces);
    reviseRows((row) => (trace_id.includes(row.trace_id) ? fresh.get(row.trace_id) : row));
  }
}

const forgetLists = () => queryClient.removeQueries({ queryKey: SHOWN, type: "inactive" });

onServerEvent(({ type, id }) => {
  if (type === "prices") forgetLists();
  if (type !== "trace" || !id) return;
  if (!touched.size) setTimeout(() => rereadTouched().catch(forgetLists), 100);
  touched.add(id);
});

/** The last filter whose answer has come, so that its rows stay up while the next one loads. */
export function useAnsweredFilter(filter: TraceFilter): TraceFilter {
  const { isPending } = useQuery(newestQuery(filter));
  const [answered, setAnswered] = useState(filter);
  if (!isPending && hashKey([answered]) !== hashKey([filter])) setAnswered(filter);
  return answered;
}

const onePage = (page: TracePage): Pages => ({ pages: [page], pageParams: [null] });

export type LiveList = ReturnType<typeof useLiveList>;

/**
 * The rows on screen, and the newest page apart from them. The newest page takes their place as it changes,
 * unless the reader is `holding` the list: then rows only change where they stand, and new ones are counted.
 */
export function useLiveList(filter: TraceFilter, holding: boolean) {
  const queryKey = [...SHOWN, filter];
  const newest = useQuery({ ...newestQuery(filter), refetchOnMount: false });
  const shown = useInfiniteQuery({
    queryKey,
    initialPageParam: null as string | null,
    queryFn: ({ pageParam: before, signal }) =>
      before === null
        ? queryClient.fetchQuery(newestQuery(filter))
        : api.get("/api/traces", { query: { ...filter, per_page: PER_PAGE, before }, signal }),
    initialData: newest.data && onePage(newest.data),
    getNextPageParam: (page) => page.next_before,
    staleTime: Number.POSITIVE_INFINITY,
    retry: false,
  });
  const rows = useMemo(() => [...byId(shown.data?.pages.flatMap((page) => page.traces) ?? []).values()], [shown.data]);

  const show = (page: TracePage) => queryClient.setQueryData<Pages>(queryKey, onePage(page));
  const follow = useEffectEvent((page: TracePage, held: boolean) => {
    const fresh = byId(page.traces);
    if (held && rows.length) reviseRows((row) => fresh.get(row.trace_id) ?? row);
    else show(page);
  });
  useEffect(() => {
    if (newest.data && !newest.isFetching) follow(newest.data, holding);
  }, [newest.data, newest.isFetching, holding]);

  const known = useMemo(() => byId(rows), [rows]);
  const arrived =
    holding && rows.length ? (newest.data?.traces.filter((row) => !known.has(row.trace_id)).length ?? 0) : 0;

  return {
    query: shown,
    rows,
    /** "3", or "50+" when the newest page holds nothing else. */
    arrived: arrived ? `${arrived}${arrived === PER_PAGE ? "+" : ""}` : null,
    showNewest: () => newest.data && show(newest.data),
    async reload() {
      const { data } = await newest.refetch();
      if (data) show(data);
    },
  };
}
