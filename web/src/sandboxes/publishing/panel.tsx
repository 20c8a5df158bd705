import type { Sandbox } from "../queries";

export function Publishing(_: { sandbox: Sandbox }) {
  return <div />;
}
