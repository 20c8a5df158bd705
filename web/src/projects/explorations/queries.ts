import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import { api, type QueryOf, type Schemas } from "@/api/client";
import { refreshOn } from "@/api/live";

export type Exploration = Schemas["ExplorationRow"];
export type Candidate = Schemas["CandidateRow"];
export type Review = Schemas["ExplorationReview"];

export const isWalking = ({ status }: Exploration): boolean => status === "pending" || status === "running";

export const explorationsQuery = (query: QueryOf<"/api/explorations">) =>
  queryOptions({
    queryKey: ["explorations", "list", query],
    queryFn: ({ signal }) => api.get("/api/explorations", { query, signal }),
    placeholderData: keepPreviousData,
    staleTime: 0,
    meta: refreshOn("exploration"),
  });

export const reviewQuery = (exploration_id: string) =>
  queryOptions({
    queryKey: ["explorations", exploration_id],
    queryFn: ({ signal }) => api.get("/api/explorations/{exploration_id}", { path: { exploration_id }, signal }),
    meta: { refreshOn: ({ type, id }) => type === "exploration" && id === exploration_id },
  });
