import { useQuery } from "@tanstack/react-query";
import { Download, GitCommitVertical, GitPullRequestDraft } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api/console";
import { Button } from "@/ui/button";
import { Loaded } from "@/ui/states";
import { PublisherDialog } from "./dialog";
import type { Mode, Suggested } from "./fields";
import { isUnderWay, type Publisher, publishingQuery, takesUpdates } from "./queries";
import { actionOf } from "./review";
import { PullRequestStatus } from "./status";

type Props = {
  publisher: Publisher;
  codeSessionId?: string;
  suggested?: Suggested;
  hasChanges?: boolean;
  oneAtATime?: boolean;
};

/** The pull request so far, and the ways to publish. */
export function PullRequestCard({ publisher, codeSessionId, suggested, hasChanges = true, oneAtATime }: Props) {
  const query = useQuery(publishingQuery(publisher));
  const [mode, setMode] = useState<Mode>();
  const mayRead = useCan("run_commands");
  return (
    <Loaded query={query}>
      {({ pull_request: latest, published, available, unavailable_because, patch_available }) => {
        const [isOpen, disabled] = [takesUpdates(published), !hasChanges || isUnderWay(latest)];
        const unsent = latest?.status === "failed" && !latest.head_commit && !latest.code_session_id ? latest : null;
        return (
          <div className="space-y-3">
            {latest && latest.id !== published?.id && <PullRequestStatus publisher={publisher} pull={latest} />}
            {published && <PullRequestStatus publisher={publisher} pull={published} />}
            <div className="flex flex-wrap items-center gap-2">
              {available && isOpen && (
                <Button
                  variant="primary"
                  icon={GitCommitVertical}
                  disabled={disabled}
                  onClick={() => setMode("update")}
                >
                  {actionOf("update", published)}
                </Button>
              )}
              {available && !(isOpen && oneAtATime) && (
                <Button
                  variant={isOpen ? "secondary" : "primary"}
                  icon={GitPullRequestDraft}
                  disabled={disabled}
                  onClick={() => setMode("create")}
                >
                  {isOpen ? "Open another" : "Open draft PR"}
                </Button>
              )}
              {patch_available && mayRead && (
                <Button
                  variant={available ? "secondary" : "primary"}
                  icon={Download}
                  disabled={!hasChanges}
                  onClick={() => setMode("patch")}
                >
                  Download patch
                </Button>
              )}
              <p className="min-w-48 flex-1 text-sm text-muted wrap-anywhere empty:hidden">{unavailable_because}</p>
            </div>
            {mode && (
              <PublisherDialog
                {...{ publisher, mode, codeSessionId }}
                suggested={unsent ?? suggested}
                onClose={() => setMode(undefined)}
              />
            )}
          </div>
        );
      }}
    </Loaded>
  );
}
