import { Explorer } from "../explorer/panel";
import type { Project } from "../queries";

export function Explorations({ project }: { project: Project }) {
  return <Explorer project={project} />;
}
