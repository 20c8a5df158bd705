import type { Project } from "../queries";

export function AppTools(_: { project: Project }) {
  return null;
}
