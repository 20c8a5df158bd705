import { useMutation, useQueryClient } from "@tanstack/react-query";
import { api } from "@/api/client";
import { useCan } from "@/api/console";
import { plural } from "@/lib/format";
import { Button } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { type Review, reviewQuery } from "./queries";

/** How the walk ended, and what stands in the way of the review. */
export function Notices({ review: { exploration, candidates, project } }: { review: Review }) {
  const client = useQueryClient();
  const mayEdit = useCan("edit_evaluations");
  const verify = useMutation({
    mutationFn: () =>
      api.post("/api/explorations/{exploration_id}/verify", { path: { exploration_id: exploration.id } }),
    onSuccess: (review) => client.setQueryData(reviewQuery(exploration.id).queryKey, review),
  });
  const unverified = candidates.filter(({ state, verdict }) => state === "proposed" && verdict === "unverified").length;
  return (
    <div className="max-h-[30vh] shrink-0 space-y-2 overflow-y-auto border-b px-4 py-2.5 empty:hidden">
      {exploration.error_message && (
        <Callout tone="danger" title="The walk failed. What it had found is kept">
          <p>{exploration.error_message}</p>
        </Callout>
      )}
      {exploration.summary && (
        <p title={exploration.summary} className="line-clamp-2 text-soft wrap-anywhere">
          {exploration.summary}
        </p>
      )}
      {unverified > 0 && (
        <div className="flex flex-wrap items-center gap-x-3 gap-y-1 text-soft">
          <p>
            The agent's tools could not be read for {plural(unverified, "candidate")}
            {project ? ", as the project's app was not answering." : "."}
          </p>
          {mayEdit && (
            <Button size="sm" disabled={verify.isPending} onClick={() => verify.mutate()}>
              Check again
            </Button>
          )}
        </div>
      )}
    </div>
  );
}
