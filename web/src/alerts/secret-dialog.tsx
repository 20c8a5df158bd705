import { ConfirmDialog } from "@/ui/dialog";
import { ShownOnceDialog } from "@/ui/shown-once";
import { type Channel, useReplaceSecret } from "./queries";

export function SecretDialog({ secret, onClose }: { secret: string; onClose: () => void }) {
  return (
    <ShownOnceDialog
      title="Copy the signing secret"
      description="Your receiver verifies each message with it, through any Standard Webhooks library. This is the only time that it is shown."
      secret={secret}
      onClose={onClose}
    />
  );
}

export function ReplaceSecretDialog({ channel, onClose }: { channel: Channel; onClose: () => void }) {
  const replacing = useReplaceSecret(channel.id);
  if (replacing.data?.signing_secret) return <SecretDialog secret={replacing.data.signing_secret} onClose={onClose} />;
  return (
    <ConfirmDialog
      title={`Replace the signing secret of ${channel.name}?`}
      description="For a day, messages are signed with both secrets. Give your receiver the new one before then."
      action="Replace"
      state={replacing}
      onConfirm={() => replacing.mutate()}
      onClose={onClose}
    />
  );
}
