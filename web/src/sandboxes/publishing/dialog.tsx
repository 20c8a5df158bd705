import type { Sandbox } from "../queries";

export function PublishDialog(_: { sandbox: Sandbox; codeSessionId?: string; onClose: () => void }) {
  return null;
}
