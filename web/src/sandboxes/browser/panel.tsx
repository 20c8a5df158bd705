import type { Sandbox } from "../queries";

export function SandboxBrowser(_: { sandbox: Sandbox }) {
  return <div />;
}
