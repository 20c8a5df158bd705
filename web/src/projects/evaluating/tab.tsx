import type { Project } from "../queries";

export function Evaluating(_: { project: Project }) {
  return null;
}
