import { Badge } from "@/ui/badge";
import { Callout } from "@/ui/callout";
import type { Tone } from "@/ui/tone";
import type { Sandbox } from "./queries";

const LOOKS: Record<Sandbox["status"], [Tone, string]> = {
  pending: ["accent", "Queued"],
  provisioning: ["accent", "Booting"],
  ready: ["success", "Ready"],
  failed: ["danger", "Failed"],
  expired: ["neutral", "Stopped"],
};

export function SandboxStatus({ sandbox }: { sandbox: Pick<Sandbox, "status" | "app_has_stopped"> }) {
  if (sandbox.app_has_stopped) return <Badge tone="warning">App stopped</Badge>;
  const [tone, label] = LOOKS[sandbox.status];
  return <Badge tone={tone}>{label}</Badge>;
}

export function NoIsolation() {
  return (
    <Callout tone="warning" title="This runs the repository's code on the console's machine">
      <p className="text-sm">
        It gets none of the console's secrets or databases, but it is not isolated: it can read any file that the
        console can. Boot only code that you trust.
      </p>
    </Callout>
  );
}
