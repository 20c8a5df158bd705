import type { Project } from "../queries";

export function SetupAssistant(_: { project: Project }) {
  return null;
}
