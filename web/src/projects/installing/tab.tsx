import { Link } from "@tanstack/react-router";
import { RotateCw } from "lucide-react";
import { useCan } from "@/api/console";
import { PullRequestCard } from "@/sandboxes/publishing/card";
import { PullRequestStatus } from "@/sandboxes/publishing/status";
import { Button, buttonStyle } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Markdown } from "@/ui/markdown";
import { Card, Section } from "@/ui/page";
import { Loaded } from "@/ui/states";
import { BootButton, useConfirmingBoot } from "../boot/button";
import { bootProject, type Project } from "../queries";
import { Changes } from "./changes";
import { type Install, installPublisher, useInstall } from "./queries";

type Props = { project: Project; install: Install };

export function Installing({ project }: { project: Project }) {
  return (
    <Loaded query={useInstall(project.id)}>
      {(install) => (
        <div className="max-w-5xl space-y-8">
          {install.status === "installed" ? (
            <Installed project={project} install={install} />
          ) : (
            <Offer project={project} install={install} />
          )}
          {install.before_deploying.length > 0 && (
            <Section title="Before you deploy">
              <Card padded>
                <Markdown text={install.before_deploying.map((step) => `1. ${step}`).join("\n")} />
              </Card>
            </Section>
          )}
          {install.patch_available && <Changes project={project} install={install} />}
        </div>
      )}
    </Loaded>
  );
}

function Offer({ project, install }: Props) {
  const publisher = installPublisher(project.id);
  const isFolder = project.source === "local";
  const description = project.install_branch
    ? `Until it is merged or closed, each boot checks out ${project.install_branch} and adds nothing to it.`
    : `What the sandbox added, with the app’s tools and scenarios, as ${isFolder ? "a patch" : "a draft pull request"}. You see the exact diff first.`;
  const serves = project.sandbox?.status === "ready" && !install.sandbox_outdated;
  const suggested = project.install_branch ? undefined : install.suggested;
  return (
    <Section title="Keep the set-up in your repository" description={description}>
      {serves ? (
        <PullRequestCard publisher={publisher} suggested={suggested} oneAtATime />
      ) : (
        <>
          {install.published && <PullRequestStatus publisher={publisher} pull={install.published} />}
          {install.sandbox_outdated ? (
            <Outdated project={project} />
          ) : (
            <Callout tone="neutral" title="The install is read from a running sandbox">
              <BootButton project={project} />
            </Callout>
          )}
        </>
      )}
    </Section>
  );
}

function Outdated({ project }: { project: Project }) {
  const boot = useConfirmingBoot((confirm) => bootProject(project, { confirm, anew: true }));
  return (
    <Callout tone="warning" title="The sandbox has another branch, or other App data, than the project boots now">
      <p className="text-sm">A new one takes its place. Its data goes, with any change that was not published.</p>
      {useCan("run_commands") && (
        <Button icon={RotateCw} disabled={boot.isPending} onClick={boot.start}>
          Boot a new sandbox
        </Button>
      )}
      {boot.dialog}
    </Callout>
  );
}

function Installed({ project, install }: Props) {
  return (
    <div className="space-y-3">
      <Callout tone="success" title="Pilothouse is in this repository">
        <p className="text-sm">Each boot runs it as it is. Further changes are published from the sandbox.</p>
        {project.sandbox?.status === "ready" && (
          <Link to="/sandboxes/$sandboxId" params={{ sandboxId: project.sandbox.id }} className={buttonStyle()}>
            Open the sandbox
          </Link>
        )}
      </Callout>
      {install.published && <PullRequestStatus publisher={installPublisher(project.id)} pull={install.published} />}
    </div>
  );
}
