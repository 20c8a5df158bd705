import { Ellipsis } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api/console";
import { plural } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { Button, IconButton } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { ConfirmDialog } from "@/ui/dialog";
import { Menu } from "@/ui/menu";
import { ChannelDialog } from "./channel-dialog";
import { type Channel, useDeleteChannel, usePauseChannel, useTestChannel } from "./queries";
import { ReplaceSecretDialog } from "./secret-dialog";
import { KINDS, NOTICES } from "./words";

export function ChannelItem({ channel }: { channel: Channel }) {
  const mayManage = useCan("manage_settings");
  const [open, setOpen] = useState<"edit" | "secret" | "delete">();
  const close = () => setOpen(undefined);
  const test = useTestChannel(channel.id);
  const pausing = usePauseChannel(channel.id);
  const deletion = useDeleteChannel(channel.id);
  const { name, paused, waiting, last_delivery: last } = channel;
  const { label, icon: Icon } = KINDS[channel.kind];

  function edit() {
    test.reset();
    setOpen("edit");
  }

  return (
    <li className="py-3 pr-3 pl-4">
      <div className="flex items-start gap-3">
        <Icon className="mt-0.75 text-muted" />
        <div className="min-w-0 flex-1 space-y-0.5 wrap-anywhere">
          <p className="flex flex-wrap items-center gap-x-2 font-medium">
            {name}
            {paused && <Badge>Paused</Badge>}
            {last?.status === "failed" && <Badge tone="danger">Last message failed</Badge>}
            {last?.status === "pending" && last.attempts > 0 && <Badge tone="warning">Retrying</Badge>}
            {waiting > 0 && <Badge>{plural(waiting, "notice")} waiting</Badge>}
          </p>
          <p className="text-sm text-soft">
            {label} to {channel.host ?? channel.addresses.join(", ")}
          </p>
          <p className="text-sm text-muted">
            {channel.notices.map((type) => NOTICES[type].short).join(" · ") || "Only the alerts that name it"}
          </p>
        </div>
        {mayManage && (
          <div className="flex items-center gap-1">
            <Button size="sm" aria-label={`Test ${name}`} disabled={test.isPending} onClick={() => test.mutate()}>
              {test.isPending ? "Sending…" : "Test"}
            </Button>
            <Menu
              label={`Actions for ${name}`}
              trigger={<IconButton icon={Ellipsis} size="sm" label={`Actions for ${name}`} />}
              items={[
                { label: "Edit", onSelect: edit },
                paused
                  ? { label: "Resume", onSelect: () => pausing.mutate(false) }
                  : { label: "Pause", hint: "Drops what waits to be sent", onSelect: () => pausing.mutate(true) },
                ...(channel.kind === "webhook"
                  ? [{ label: "Replace the signing secret", onSelect: () => setOpen("secret") }]
                  : []),
                { label: "Delete", onSelect: () => setOpen("delete") },
              ]}
            />
          </div>
        )}
      </div>
      <TestResult test={test} />
      {open === "edit" && <ChannelDialog channel={channel} onClose={close} />}
      {open === "secret" && <ReplaceSecretDialog channel={channel} onClose={close} />}
      {open === "delete" && (
        <ConfirmDialog
          title={`Delete ${name}?`}
          description="Its history goes too, and whatever waits to be sent to it."
          action="Delete"
          state={deletion}
          onConfirm={() => deletion.mutate()}
          onClose={close}
        />
      )}
    </li>
  );
}

function TestResult({ test: { data, error } }: { test: ReturnType<typeof useTestChannel> }) {
  const arrived = data?.delivery.status === "delivered";
  const outcome = error?.message ?? data?.delivery.outcome;
  return (
    <div role="status" className="not-empty:pt-2.5">
      {outcome && (
        <Callout tone={arrived ? "success" : "danger"} title={arrived ? "The test was delivered" : "The test failed"}>
          <p>{outcome}</p>
        </Callout>
      )}
    </div>
  );
}
