import { Ellipsis } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api/console";
import { formatDayMinute, formatMinute } from "@/lib/time";
import { Badge } from "@/ui/badge";
import { IconButton } from "@/ui/button";
import { ConfirmDialog } from "@/ui/dialog";
import { Menu } from "@/ui/menu";
import { PathLink } from "@/ui/path-link";
import { Time } from "@/ui/time";
import { AlertDialog } from "./alert-dialog";
import { type Alert, type Channel, useDeleteAlert, usePauseAlert } from "./queries";
import { toldBy } from "./words";

const STATES = {
  firing: { tone: "danger", label: "Firing" },
  ok: { tone: "success", label: "OK" },
  too_few: { tone: "neutral", label: "Too little data" },
  paused: { tone: "neutral", label: "Paused" },
} as const;

export function AlertItem({ alert, channels }: { alert: Alert; channels?: Channel[] }) {
  const mayManage = useCan("manage_settings");
  const [open, setOpen] = useState<"edit" | "delete">();
  const close = () => setOpen(undefined);
  const pausing = usePauseAlert(alert.id);
  const deletion = useDeleteAlert(alert.id);
  const { tone, label } = STATES[alert.state];
  const paused = alert.state === "paused";
  const told =
    channels &&
    toldBy(alert, channels)
      .map(({ name }) => name)
      .join(", ");

  return (
    <li className="flex items-start gap-3 py-3 pr-3 pl-4">
      <div className="flex min-w-0 flex-1 gap-x-6 gap-y-1 wrap-anywhere max-sm:flex-col">
        <div className="min-w-0 flex-1 space-y-0.5">
          <p className="flex flex-wrap items-center gap-x-2 font-medium">
            {alert.name}
            <Badge tone={tone}>{label}</Badge>
          </p>
          <p className="text-sm text-soft">{alert.description}</p>
          {channels && (
            <p title={told} className="line-clamp-2 text-sm text-muted">
              Tells {told || "no channel"}
            </p>
          )}
        </div>
        {!paused && (
          <div className="space-y-0.5 sm:text-right">
            <PathLink path={alert.path} className="link tabular-nums">
              {alert.reading}
            </PathLink>
            <Moments alert={alert} />
          </div>
        )}
      </div>
      {mayManage && (
        <Menu
          label={`Actions for ${alert.name}`}
          trigger={<IconButton icon={Ellipsis} size="sm" label={`Actions for ${alert.name}`} />}
          items={[
            { label: "Edit", onSelect: () => setOpen("edit") },
            { label: paused ? "Resume" : "Pause", onSelect: () => pausing.mutate(!paused) },
            { label: "Delete", onSelect: () => setOpen("delete") },
          ]}
        />
      )}
      {open === "edit" && <AlertDialog alert={alert} onClose={close} />}
      {open === "delete" && (
        <ConfirmDialog
          title={`Delete ${alert.name}?`}
          description="Its threshold is no longer checked. The messages that it sent stay in the history."
          action="Delete"
          state={deletion}
          onConfirm={() => deletion.mutate()}
          onClose={close}
        />
      )}
    </li>
  );
}

function Moments({ alert: { firing_since, recovers_at, recovered_at } }: { alert: Alert }) {
  const at = firing_since ?? recovered_at;
  return (
    <div className="space-y-0.5 text-sm text-muted">
      {at && (
        <p>
          {firing_since ? "Since" : "Stopped firing"} <Time at={at} format={formatDayMinute} />
        </p>
      )}
      {recovers_at && (
        <p>
          Recovers at <Time at={recovers_at} format={formatMinute} /> if this lasts
        </p>
      )}
    </div>
  );
}
