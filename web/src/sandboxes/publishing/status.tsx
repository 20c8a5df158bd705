import { ExternalLink, GitMerge, GitPullRequest, GitPullRequestClosed, GitPullRequestDraft } from "lucide-react";
import { useCan } from "@/api/console";
import { plural } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { Button, buttonStyle } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { FormError } from "@/ui/field";
import { Progress } from "@/ui/states";
import { isUnderWay, type Publisher, type PullRequest, usePublish } from "./queries";

const STATES = {
  draft: { label: "Draft", tone: "neutral", icon: GitPullRequestDraft },
  open: { label: "Open", tone: "success", icon: GitPullRequest },
  merged: { label: "Merged", tone: "accent", icon: GitMerge },
  closed: { label: "Closed", tone: "danger", icon: GitPullRequestClosed },
} as const;
const WORK = {
  create: "Writing the commit and opening the pull request…",
  update: "Adding the commit to the branch…",
  open: "Opening the draft pull request…",
  regular: "Opening the pull request…",
};

function useMayPublish(): boolean {
  return [useCan("publish_pull_request"), useCan("run_commands")].every(Boolean);
}

/** A published branch, its pull request, and what is being done to them. */
export function PullRequestStatus({ publisher, pull }: { publisher: Publisher; pull: PullRequest }) {
  const state = pull.state && STATES[pull.state];
  const link = pull.url ?? pull.compare_url;
  return (
    <section aria-label="The pull request" className="space-y-3 rounded-lg border p-3">
      <div className="flex flex-wrap items-start gap-x-3 gap-y-2">
        <div className="min-w-48 flex-1 space-y-1">
          <h2 className="font-semibold wrap-anywhere">
            {pull.title} {pull.number && <span className="font-normal text-muted">#{pull.number}</span>}
          </h2>
          <p className="flex flex-wrap items-center gap-x-1.5 gap-y-1 text-sm text-muted wrap-anywhere">
            {state && (
              <Badge tone={state.tone} icon={state.icon}>
                {state.label}
              </Badge>
            )}
            <code className="text-soft">{pull.branch}</code> into <code className="text-soft">{pull.base_branch}</code>
            {pull.head_commit && ` · ${plural(pull.paths.length, "file")} at ${pull.head_commit.slice(0, 8)}`}
          </p>
        </div>
        {link && (
          <a href={link} target="_blank" rel="noreferrer" className={buttonStyle()}>
            <ExternalLink />
            {pull.url ? "View on GitHub" : "Compare on GitHub"}
          </a>
        )}
      </div>
      {isUnderWay(pull) && <Progress label={WORK[pull.operation]} done={0} />}
      {pull.status === "failed" && <Failure publisher={publisher} pull={pull} />}
    </section>
  );
}

export const lacksPullRequest = (pull: PullRequest): boolean => !!pull.head_commit && !pull.number;

function Failure({ publisher, pull }: { publisher: Publisher; pull: PullRequest }) {
  const [publish, may] = [usePublish(publisher), useMayPublish()];
  const isKept = lacksPullRequest(pull);
  const isRegular = pull.error_code === "drafts_unsupported" || pull.operation === "regular";
  const failed = pull.number ? "The update was not published" : "Nothing was published";
  return (
    <Callout tone={isKept ? "warning" : "danger"} title={isKept ? "The branch is kept, with no pull request" : failed}>
      <p role="alert" className="text-sm">
        {pull.error_message}
      </p>
      {publish.error && <FormError error={publish.error} />}
      {isKept && may && (
        <Button
          disabled={publish.isPending}
          onClick={() => publish.mutate(isRegular ? { regular: true } : { open: true })}
        >
          {isRegular ? "Open as a regular pull request" : "Open the draft PR again"}
        </Button>
      )}
    </Callout>
  );
}
