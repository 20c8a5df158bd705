import { Button } from "@/ui/button";
import { Snippet } from "@/ui/code";
import { ConfirmDialog, Dialog } from "@/ui/dialog";
import { Actions } from "@/ui/field";
import { type Channel, useReplaceSecret } from "./queries";

export function SecretDialog({ secret, onClose }: { secret: string; onClose: () => void }) {
  return (
    <Dialog
      title="Copy the signing secret"
      description="Your receiver verifies each message with it, through any Standard Webhooks library. This is the only time that it is shown."
      onClose={onClose}
    >
      <Snippet code={secret} label="Copy the signing secret" />
      <Actions>
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      </Actions>
    </Dialog>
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
