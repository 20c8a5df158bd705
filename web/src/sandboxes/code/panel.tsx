import type { Sandbox } from "../queries";

export function CodeSessions(_: { sandbox: Sandbox }) {
  return <div />;
}
