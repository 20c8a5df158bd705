import { useMutation, useMutationState, useQueryClient } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { ApiError, api, type Schemas } from "@/api/client";
import { toast } from "@/ui/toast";
import { type Candidate, type Review, reviewQuery } from "./queries";

type Decision = { ids: number[]; state: Candidate["state"]; edit?: Schemas["CandidateEdit"] };
type Reply = Pick<Review, "exploration" | "candidates">;

async function send(exploration_id: string, { ids: candidate_ids, state, edit }: Decision): Promise<Reply> {
  const path = { exploration_id };
  if (state === "accepted") {
    const edits = Object.fromEntries(edit ? candidate_ids.map((id) => [id, edit]) : []);
    return api.post("/api/explorations/{exploration_id}/accept", { path, body: { candidate_ids, edits } });
  }
  if (!edit)
    return api.patch("/api/explorations/{exploration_id}/candidates", { path, body: { candidate_ids, state } });
  const { exploration, candidate } = await api.patch("/api/explorations/{exploration_id}/candidates/{candidate_id}", {
    path: { ...path, candidate_id: candidate_ids[0] as number },
    body: edit,
  });
  return { exploration, candidates: [candidate] };
}

export const problemsIn = (error: Error) =>
  (error instanceof ApiError && (error.body.problems as Record<number, string>)) || {};

/** Decisions show at once, and go to the server in the order in which they were made. */
export function useDecisions(review: Review) {
  const { id } = review.exploration;
  const client = useQueryClient();
  const { queryKey } = reviewQuery(id);
  const [problems, setProblems] = useState<Record<number, string | undefined>>({});
  const mutation = useMutation({
    mutationKey: queryKey,
    scope: { id },
    mutationFn: (decision: Decision) => send(id, decision),
    onMutate: ({ ids }) => setProblems((now) => ({ ...now, ...Object.fromEntries(ids.map((id) => [id, undefined])) })),
    async onSuccess(reply) {
      // A read that began before this decision would undo it on the page.
      await client.cancelQueries({ queryKey });
      const changed = new Map(reply.candidates.map((each) => [each.id, each]));
      const merged = (now: Review) => now.candidates.map((each) => changed.get(each.id) ?? each);
      client.setQueryData(
        queryKey,
        (now) => now && { ...now, exploration: reply.exploration, candidates: merged(now) },
      );
    },
    onError: (error, { edit }) => edit || setProblems((now) => ({ ...now, ...problemsIn(error) })),
    onSettled() {
      if (client.isMutating({ mutationKey: queryKey }) === 1) void client.invalidateQueries({ queryKey });
    },
    meta: { showsOwnError: true },
  });

  const underWay = useMutationState({
    filters: { mutationKey: queryKey, status: "pending" },
    select: ({ state }) => state.variables as Decision,
  });
  const candidates = useMemo(() => {
    const states = new Map(underWay.flatMap(({ ids, state }) => ids.map((id) => [id, state] as const)));
    return review.candidates.map((each) =>
      states.has(each.id) ? { ...each, state: states.get(each.id) ?? each.state } : each,
    );
  }, [review.candidates, underWay]);

  return {
    candidates,
    problems,
    /** Throws the server's refusal. */
    submit: mutation.mutateAsync,
    /** Tells the person of a refusal, and gives it. */
    decide: (ids: number[], state: Candidate["state"]): Promise<Error | undefined> =>
      mutation.mutateAsync({ ids, state }).then(
        () => undefined,
        (error: Error) => {
          toast(error.message, "danger");
          return error;
        },
      ),
  };
}

export type Decisions = ReturnType<typeof useDecisions>;
