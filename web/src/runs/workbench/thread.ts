import { useInfiniteQuery, useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, useMemo } from "react";
import { onServerEvent } from "@/api/live";
import { isInFlight, type Run, runQuery } from "../detail/queries";
import { historyQuery, newestRunQuery } from "./queries";

export type Thread = ReturnType<typeof useThread>;

/**
 * A conversation as it stands: its stored history, and on top of that the one run that the page follows step by step.
 * That is the `pinned` run, unless it has ended and a newer one has not.
 */
export function useThread(conversationId: string | undefined, pinned: Run | undefined) {
  const client = useQueryClient();
  const enabled = conversationId !== undefined;
  const history = useInfiniteQuery({ ...historyQuery(conversationId ?? ""), enabled });
  const newest = useQuery({ ...newestRunQuery(conversationId ?? ""), enabled }).data ?? undefined;
  const followedId = (pinned && (isInFlight(pinned.status) || !isInFlight(newest?.status)) ? pinned : newest)?.id;
  const page = useQuery({ ...runQuery(followedId ?? ""), enabled: followedId !== undefined }).data;
  const pages = history.data?.pages;

  const stored = useMemo(
    () => ({
      messages: pages?.toReversed().flatMap(({ interaction }) => interaction.messages) ?? [],
      runs: new Map(pages?.flatMap(({ runs }) => runs.map((run) => [run.id, run] as const))),
    }),
    [pages],
  );
  const { messages, runs } = useMemo(() => {
    if (!page) return stored;
    const lastStored = Number(stored.messages.at(-1)?.id ?? 0);
    return {
      messages: [...stored.messages, ...page.messages.filter((message) => Number(message.id) > lastStored)],
      runs: new Map(stored.runs).set(page.run.id, page.run),
    };
  }, [stored, page]);

  // The history is read again when a run has begun, paused or ended, and not at each of its steps.
  const behind = [newest, page?.run]
    .filter((run) => pages && run && run.status !== "running" && stored.runs.get(run.id)?.status !== run.status)
    .map((run) => `${run?.id} ${run?.status}`)
    .join();
  useEffect(() => {
    const reread = () => void client.invalidateQueries({ queryKey: ["history", conversationId] });
    if (behind) reread();
    return onServerEvent(({ type, id, status }) => {
      const known =
        type === "run" && id !== followedId && client.getQueryData(historyQuery(conversationId ?? "").queryKey);
      if (known && status !== "running" && known.pages.some(({ runs }) => runs.some((run) => run.id === id))) reread();
    });
  }, [behind, client, conversationId, followedId]);

  const live = page && isInFlight(page.run.status) ? page : undefined;
  return { history, interaction: pages?.[0]?.interaction, messages, runs, followed: page, live };
}
