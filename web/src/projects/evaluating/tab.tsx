import { Column } from "@/ui/page";
import type { Project } from "../queries";
import { ProjectRuns } from "./runs";
import { Target } from "./target";

export function Evaluating({ project }: { project: Project }) {
  return (
    <Column>
      <Target project={project} />
      <ProjectRuns project={project} />
    </Column>
  );
}
