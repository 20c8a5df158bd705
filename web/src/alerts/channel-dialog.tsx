import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useConsole } from "@/api/console";
import { Callout } from "@/ui/callout";
import { Dialog } from "@/ui/dialog";
import { CheckField, Field, Form, Submit } from "@/ui/field";
import { Segmented } from "@/ui/segmented";
import { type Channel, channelsQuery, useSaveChannel } from "./queries";
import { SecretDialog } from "./secret-dialog";
import { KINDS, NOTICES, type NoticeType } from "./words";

const OPTIONS = Object.entries(KINDS).map(([value, look]) => ({ value: value as Channel["kind"], ...look }));
const URLS = {
  slack: { placeholder: "https://hooks.slack.com/services/…", hint: "From Incoming Webhooks, in your Slack app." },
  webhook: {
    placeholder: "https://example.com/hooks/pilothouse",
    hint: "It gets JSON, signed as Standard Webhooks says.",
  },
};

export function ChannelDialog({ channel, onClose }: { channel?: Channel; onClose: () => void }) {
  const { traces_only } = useConsole();
  const saving = useSaveChannel(channel?.id);
  const [kind, setKind] = useState(channel?.kind ?? "slack");
  const unavailable = useQuery(channelsQuery).data?.unavailable[kind];
  const types = (Object.keys(NOTICES) as NoticeType[]).filter((type) => !traces_only || type.startsWith("alert."));

  function save(values: FormData) {
    const to = String(values.get("to") ?? "").trim();
    const where = kind === "mail" ? { addresses: to.split(/[\s,;]+/) } : { url: to || undefined };
    saving.mutate(
      { name: String(values.get("name")), kind, notices: values.getAll("notice") as NoticeType[], ...where },
      { onSuccess: ({ signing_secret }) => signing_secret ?? onClose() },
    );
  }

  if (saving.data?.signing_secret) return <SecretDialog secret={saving.data.signing_secret} onClose={onClose} />;
  return (
    <Dialog title={channel ? `Edit ${channel.name}` : "New channel"} onClose={onClose}>
      <Form error={saving.error} onSubmit={save}>
        <Field label="Name" name="name" required maxLength={100} defaultValue={channel?.name} placeholder="On call" />
        {!channel && <Segmented label="Kind" value={kind} options={OPTIONS} onChange={setKind} />}
        {unavailable && <Callout tone="warning" title={unavailable} />}
        {kind === "mail" ? (
          <Field
            key="mail"
            label="Addresses"
            name="to"
            required
            defaultValue={channel?.addresses.join(", ")}
            placeholder="team@example.com"
            hint="With commas between them."
          />
        ) : (
          <Field
            label="URL"
            name="to"
            type="url"
            required={!channel}
            {...(channel
              ? { placeholder: `${channel.host}/…`, hint: "Leave it empty to keep the saved one." }
              : URLS[kind])}
          />
        )}
        <fieldset className="space-y-1.5">
          <legend className="mb-1 text-sm font-medium text-soft">Send a message when</legend>
          {types.map((type) => (
            <CheckField
              key={type}
              name="notice"
              value={type}
              defaultChecked={channel?.notices.includes(type) ?? type !== "evaluation.finished"}
            >
              {NOTICES[type].long}
            </CheckField>
          ))}
        </fieldset>
        <Submit disabled={saving.isPending || (!channel && !!unavailable)} onCancel={onClose}>
          {channel ? "Save" : "Add channel"}
        </Submit>
      </Form>
    </Dialog>
  );
}
