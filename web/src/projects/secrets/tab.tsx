import type { Project } from "../queries";

export function Environment(_: { project: Project }) {
  return null;
}
