import { useQuery } from "@tanstack/react-query";
import { Boot } from "@/sandboxes/boot/boot";
import { readySandboxesQuery } from "@/sandboxes/queries";
import { Hindrance } from "@/sandboxes/start-dialog";
import { PreflightReport, Warnings } from "../new/report";
import { guideQuery, type Project } from "../queries";
import { SetupAssistant } from "../setup/panel";
import { BootButton } from "./button";

export function BootTab({ project }: { project: Project }) {
  const { sandbox, preflight } = project;
  const backend = useQuery(readySandboxesQuery).data?.backend;
  const guide = useQuery(guideQuery(project.id)).data;
  const isOfferedAbove = !guide || guide.next?.action === "boot";
  return (
    <div className="space-y-4">
      {sandbox?.status !== "ready" && <Hindrance reason={backend?.unavailable_because} />}
      <SetupAssistant project={project} />
      {sandbox && <Boot key={sandbox.id} sandbox={sandbox} />}
      {sandbox?.status === "expired" && !isOfferedAbove && <BootButton project={project} variant="secondary" />}
      {preflight && !sandbox && <PreflightReport report={preflight} />}
      {preflight && sandbox?.status === "failed" && <Warnings warnings={preflight.warnings} />}
    </div>
  );
}
