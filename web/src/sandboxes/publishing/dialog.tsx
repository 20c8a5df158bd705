import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Button } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Snippet } from "@/ui/code";
import { Dialog } from "@/ui/dialog";
import { Actions } from "@/ui/field";
import { Loaded, Progress } from "@/ui/states";
import type { Sandbox } from "../queries";
import type { Mode, Suggested } from "./fields";
import {
  isUnderWay,
  type Publisher,
  publishingQuery,
  sandboxPublisher,
  takesUpdates,
  usePublish,
  useSavePatch,
} from "./queries";
import { actionOf, Review } from "./review";
import { lacksPullRequest, PullRequestStatus } from "./status";

const DESCRIPTIONS: Record<Mode, string> = {
  create: "The ticked files become one commit on a new branch, exactly as shown.",
  update: "One commit is added to the branch. The pull request's diff will be exactly the one shown.",
  patch: "The ticked files become one commit, for git am or git apply.",
};

type Options = { mode?: Mode; codeSessionId?: string; suggested?: Suggested; onClose: () => void };

export function PublishDialog({ sandbox, ...options }: Options & { sandbox: Sandbox }) {
  return <PublisherDialog publisher={sandboxPublisher(sandbox.id)} {...options} />;
}

/** With no `mode`: an update if a pull request is open, else a new one, or the patch where nothing can write. */
export function PublisherDialog({ publisher, ...options }: Options & { publisher: Publisher }) {
  const query = useQuery(publishingQuery(publisher));
  const { onClose, codeSessionId, suggested = {} } = options;
  const [mode, setMode] = useState(options.mode);
  const [publish, patch] = [usePublish(publisher), useSavePatch(publisher)];
  const state = query.data;
  if (state && !mode) setMode(!state.available ? "patch" : takesUpdates(state.published) ? "update" : "create");

  // Every step is the same Dialog, so that focus stays inside it.
  if (!state || !mode) {
    return (
      <Dialog title="Review the changes" layout="review" onClose={onClose}>
        <Loaded query={query}>{() => null}</Loaded>
      </Dialog>
    );
  }
  const sent = mode !== "patch" && state.pull_request?.id === publish.data?.pull_request.id ? state.pull_request : null;
  const isKept = sent && lacksPullRequest(sent) && (sent.status === "failed" || sent.operation !== "create");

  if (patch.data || sent?.status === "published" || isKept) {
    const title = patch.data ? "The patch is saved" : isKept ? "The branch is published" : "Published";
    return (
      <Dialog title={title} layout="wide" onClose={onClose}>
        {sent ? (
          <PullRequestStatus publisher={publisher} pull={sent} />
        ) : (
          <>
            <p className="text-soft">In your repository, this makes it a commit:</p>
            <Snippet code={`git am ~/Downloads/${patch.data}`} label="Copy the command" />
          </>
        )}
        <Actions>
          <Button variant="primary" autoFocus onClick={onClose}>
            Done
          </Button>
        </Actions>
      </Dialog>
    );
  }
  const failure = sent?.status === "failed" ? new Error(sent.error_message ?? "") : null;
  const isWorking = publish.isPending || isUnderWay(sent);
  const notice = isWorking ? (
    <Progress label="Publishing. It goes on if you close this." done={0} />
  ) : (
    state.unavailable_because && (
      <Callout tone="neutral" title="No pull request from here">
        <p className="text-sm">{state.unavailable_because}</p>
      </Callout>
    )
  );
  const offersPatch = mode !== "patch" && (sent?.error_code === "write_refused" || !state.available);
  return (
    <Dialog title={actionOf(mode, state.published)} description={DESCRIPTIONS[mode]} layout="review" onClose={onClose}>
      <Review
        {...{ publisher, mode, codeSessionId, suggested, notice, onClose }}
        published={state.published}
        busy={isWorking || patch.isPending}
        error={mode === "patch" ? patch.error : (publish.error ?? failure)}
        onSend={mode === "patch" ? patch.mutateAsync : publish.mutateAsync}
        onPatchInstead={offersPatch ? () => setMode("patch") : undefined}
      />
    </Dialog>
  );
}
