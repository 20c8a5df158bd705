import type { Project } from "../queries";
import { ProjectRuns } from "./runs";
import { Target } from "./target";

export function Evaluating({ project }: { project: Project }) {
  return (
    <div className="max-w-5xl space-y-8">
      <Target project={project} />
      <ProjectRuns project={project} />
    </div>
  );
}
