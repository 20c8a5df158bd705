import { TriangleAlert } from "lucide-react";
import type { Schemas } from "@/api/client";
import { Button } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Popover } from "@/ui/popover";
import { ServerMessage } from "@/ui/server-message";
import { Time } from "@/ui/time";

export type Refusal = Schemas["Refusal"];

const RECENT_MS = 60 * 60_000;

export function LastRefusal({ refusal }: { refusal: Refusal }) {
  return (
    <Callout tone="warning" title="A request was refused">
      <p>
        <ServerMessage text={refusal.reason} />
      </p>
      <p className="text-sm text-muted">
        <code>{refusal.path}</code> answered {refusal.status} at <Time at={refusal.at} />
      </p>
    </Callout>
  );
}

/** Once traces are coming in, a second sender that is being refused would otherwise go unseen. */
export function RecentRefusal({ refusal }: { refusal: Refusal }) {
  if (Date.now() - Date.parse(refusal.at) > RECENT_MS) return null;
  const trigger = (
    <Button variant="ghost" icon={TriangleAlert}>
      Refused request
    </Button>
  );
  return (
    <Popover label="The last refused request" trigger={trigger}>
      {() => <LastRefusal refusal={refusal} />}
    </Popover>
  );
}
