import { useSaveKey } from "@/settings/providers/queries";
import { FormError } from "@/ui/field";
import type { Runner } from "./queries";
import { SecretEntry } from "./secret-entry";

const KEYS: Record<Runner, { label: string; placeholder: string; note: string }> = {
  claude_code: {
    label: "Anthropic API key",
    placeholder: "sk-ant-api03-…",
    note: "From the Claude Console. A subscription token (sk-ant-oat…) is not accepted.",
  },
  codex: { label: "OpenAI API key", placeholder: "sk-…", note: "Usage is billed to the key’s project." },
};

export function KeyEntry({ runner, onSaved }: { runner: Runner; onSaved?: () => void }) {
  const [save, { label, placeholder, note }] = [useSaveKey(), KEYS[runner]];
  return (
    <div className="space-y-1.5">
      {save.error && <FormError error={save.error} />}
      <SecretEntry
        label={label}
        placeholder={placeholder}
        action="Save key"
        isBusy={save.isPending}
        onEnter={(credential) => save.mutate({ provider: runner, credential }, { onSuccess: onSaved })}
      />
      <p className="text-sm text-muted">{note} It is stored encrypted, and only code sessions get it.</p>
    </div>
  );
}
