import { useQuery } from "@tanstack/react-query";
import { FileDiff, RotateCw } from "lucide-react";
import { useCan } from "@/api/console";
import { plural } from "@/lib/format";
import { Button, IconButton } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { EmptyState, Loaded } from "@/ui/states";
import type { Sandbox } from "../queries";
import { PullRequestCard } from "./card";
import { DiffView } from "./diff-view";
import { changesQuery, type PreviewedFile, publishingQuery, sandboxPublisher } from "./queries";

const MOST_NAMED = 10;

export function Publishing({ sandbox }: { sandbox: Sandbox }) {
  const publisher = sandboxPublisher(sandbox.id);
  const [mayRead, state] = [useCan("run_commands"), useQuery(publishingQuery(publisher)).data];
  const enabled = mayRead && !!state?.patch_available;
  const changes = useQuery({ ...changesQuery(publisher), enabled });
  const readAgain = () => changes.refetch();
  return (
    <div className="max-w-5xl space-y-5">
      <PullRequestCard publisher={publisher} hasChanges={changes.data?.files.length !== 0} />
      {enabled && (
        <Loaded query={changes}>
          {({ files, unlisted, base_commit }) =>
            files.length ? (
              <section className="space-y-2">
                <div className="flex items-center gap-1">
                  <h2 className="font-semibold">
                    {plural(files.length + unlisted, "file")} changed since {base_commit.slice(0, 8)}
                  </h2>
                  <IconButton icon={RotateCw} label="Read again" disabled={changes.isFetching} onClick={readAgain} />
                </div>
                <Refused files={files.filter((file) => file.refusal)} unlisted={unlisted} />
                {files.some((file) => file.diff) && <DiffView diff={files.map((file) => file.diff ?? "").join("")} />}
              </section>
            ) : (
              <EmptyState
                icon={FileDiff}
                title="Nothing has changed yet"
                description="What a code session changes in the checkout shows here, to review and publish."
              >
                <Button icon={RotateCw} disabled={changes.isFetching} onClick={readAgain}>
                  Read again
                </Button>
              </EmptyState>
            )
          }
        </Loaded>
      )}
    </div>
  );
}

export function Refused({ files, unlisted }: { files: PreviewedFile[]; unlisted: number }) {
  if (!files.length) return null;
  const more = files.length + unlisted - MOST_NAMED;
  return (
    <Callout tone="neutral" title={`${plural(files.length + unlisted, "file")} cannot be published`}>
      <ul className="space-y-0.5 text-sm">
        {files.slice(0, MOST_NAMED).map(({ path, refusal }) => (
          <li key={path}>
            <code className="mr-2 text-ink">{path}</code>
            {refusal}
          </li>
        ))}
        {more > 0 && <li>And {plural(more, "other")}.</li>}
      </ul>
    </Callout>
  );
}
