import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { refreshOn } from "@/api/live";
import { useSettled } from "@/lib/settled";
import type { Selection } from "../queries";
import type { Launcher } from "./launcher";

export type Estimate = Schemas["Estimate"];

/** While `outdated`, the rest is about the form as it was a moment ago. */
export type Estimating = { estimate?: Estimate; error: Error | null; outdated: boolean };

type Ask<Body> = (body: Body, signal: AbortSignal) => Promise<Schemas["EstimateReply"]>;

function useEstimate<Body>(subject: string, body: Body, ask: Ask<Body>): Estimating {
  const typed = JSON.stringify(body);
  const settled = useSettled(typed);
  const { data, error, isFetching } = useQuery({
    queryKey: ["estimate", subject, settled],
    queryFn: ({ signal }) => ask(JSON.parse(settled), signal),
    placeholderData: keepPreviousData,
    gcTime: 0,
    meta: refreshOn("agent", "provider_keys", "sandbox"),
  });
  return { estimate: data?.estimate, error, outdated: isFetching || settled !== typed };
}

export const useNewEstimate = (fields: Schemas["NewEvaluation"]) =>
  useEstimate("new", fields, (evaluation, signal) =>
    api.post("/api/evaluations/estimate", { body: { evaluation }, signal }),
  );

export const useRunEstimate = ({ key, estimate }: Launcher, selection: Selection) =>
  useEstimate(key, selection, estimate);

/** Whether the server is known to refuse the run as the form now has it. */
export const isRefused = ({ estimate, outdated }: Estimating): boolean =>
  !outdated && Boolean(estimate?.problems.length);
