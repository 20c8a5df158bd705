import { useQuery } from "@tanstack/react-query";
import { useCan } from "@/api/console";
import { refreshOn } from "@/api/live";
import { DiffView } from "@/sandboxes/publishing/diff-view";
import { Refused } from "@/sandboxes/publishing/panel";
import { changesQuery } from "@/sandboxes/publishing/queries";
import { Section } from "@/ui/page";
import { Loaded } from "@/ui/states";
import type { Project } from "../queries";
import { type Install, installPublisher } from "./queries";

/** A preview boots a sandbox where none serves, so it is asked for only when the tab opens on one that does. */
export function Changes({ project, install }: { project: Project; install: Install }) {
  const mayRead = useCan("run_commands");
  const options = changesQuery(installPublisher(project.id));
  const query = useQuery({
    ...options,
    queryKey: ["previews", "install", project.sandbox?.id ?? ""],
    enabled: mayRead && project.sandbox?.status === "ready",
    gcTime: 0,
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
    meta: refreshOn(),
  });
  if (!mayRead) return null;
  const isOfBranch = !!project.install_branch && project.sandbox?.repository_ref === project.install_branch;
  return (
    <Section title={isOfBranch ? "What an update adds to the branch" : "What it changes"}>
      <Loaded query={query}>
        {({ files, unlisted }) => (
          <>
            <Refused files={files.filter((file) => file.refusal)} unlisted={unlisted} />
            {files.some((file) => file.diff) ? (
              <DiffView diff={files.map((file) => file.diff ?? "").join("")} />
            ) : (
              <p className="text-muted">Nothing. Choose other models or accept more scenarios, and they show here.</p>
            )}
          </>
        )}
      </Loaded>
      <details className="text-sm text-muted">
        <summary className="cursor-pointer">Only these paths can be published</summary>
        <ul className="mt-2 space-y-0.5 font-mono wrap-anywhere">
          {install.allowlist.map((pattern) => (
            <li key={pattern}>{pattern}</li>
          ))}
        </ul>
      </details>
    </Section>
  );
}
