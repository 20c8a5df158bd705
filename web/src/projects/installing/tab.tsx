import type { Project } from "../queries";

export function Installing(_: { project: Project }) {
  return null;
}
