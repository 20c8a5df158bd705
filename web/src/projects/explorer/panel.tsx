import type { Project } from "../queries";

export function Explorer(_: { project: Project }) {
  return null;
}
