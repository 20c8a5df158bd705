import { useState } from "react";
import { Button } from "@/ui/button";
import { ConfirmDialog, Dialog } from "@/ui/dialog";
import { CheckField, Field, Form, Submit } from "@/ui/field";
import { toast } from "@/ui/toast";
import { type Provider, type Scope, useRemoveKey, useSaveKey, useTestConnection } from "./queries";
import { TestResult } from "./test-result";

const OLLAMA_AT_HOME = "http://localhost:11434";

const originOf = (address: string | null | undefined) => URL.parse(address?.trim() ?? "")?.origin;

type Props = { provider?: Provider; taken: string[]; scope: Scope; onClose: () => void };

/** With no provider, it adds an OpenAI-compatible host. */
export function KeyDialog({ provider, taken, scope, onClose }: Props) {
  const saving = useSaveKey();
  const test = useTestConnection();
  const hostBased = provider?.host_based ?? true;
  const usual = provider?.default_base_url ?? (provider?.provider === "ollama" ? OLLAMA_AT_HOME : "");
  const saved = provider?.base_url ?? usual;
  const [form, setForm] = useState({
    name: "",
    key: "",
    address: hostBased || saved !== usual ? saved : "",
    drop: false,
  });
  const change = (changes: Partial<typeof form>) => {
    setForm({ ...form, ...changes });
    test.reset();
  };

  const hasKey = provider?.api_key_configured;
  const keepsKey = hasKey && !form.drop && originOf(form.address || usual) === originOf(saved);
  const needsKey = !hostBased && !keepsKey && !form.address;
  const name = provider?.provider ?? form.name.trim().toLowerCase();
  const clashes = !provider && taken.includes(name);
  const body = { provider: name, scope, base_url: form.address, credential: form.key || (keepsKey ? null : "") };

  function onSuccess() {
    toast(`Saved ${provider?.label ?? name}`);
    onClose();
  }

  const address = (
    <Field
      label={hostBased ? "Address" : "Address (optional)"}
      type="url"
      required={hostBased && (!provider || provider.built_in || provider.configured)}
      maxLength={500}
      placeholder={usual || "https://models.example.com/v1"}
      hint={hostBased ? "As this console’s server reaches it." : "Only for a proxy or a gateway."}
      value={form.address}
      onChange={(event) => change({ address: event.target.value })}
    />
  );

  return (
    <Dialog
      title={provider ? provider.label : "Add a compatible host"}
      description={
        provider
          ? "A key is stored encrypted, goes only to this address, and is never shown again."
          : "Any server that speaks OpenAI’s API, such as vLLM, LM Studio, Groq or a gateway."
      }
      onClose={onClose}
    >
      <Form error={saving.error} onSubmit={() => saving.mutate(body, { onSuccess })}>
        {!provider && (
          <Field
            label="Name"
            required
            maxLength={40}
            pattern="\s*[A-Za-z][\w\-]*\s*"
            placeholder="my-vllm"
            aria-invalid={clashes}
            hint={
              clashes ? "That name is taken. Choose another." : "Agents choose it by this. Letters, digits, - and _."
            }
            value={form.name}
            onChange={(event) => change({ name: event.target.value })}
          />
        )}
        {hostBased && address}
        <Field
          label={hostBased ? "API key (optional)" : "API key"}
          type="password"
          autoComplete="new-password"
          required={needsKey}
          maxLength={500}
          placeholder={keepsKey ? (provider.api_key_hint ?? "") : undefined}
          hint={keyHint(Boolean(hasKey && !form.drop), Boolean(keepsKey))}
          value={form.key}
          onChange={(event) => change({ key: event.target.value })}
        />
        {!hostBased && address}
        {hostBased && hasKey && !form.key && (
          <CheckField checked={form.drop} onChange={(event) => change({ drop: event.target.checked })}>
            Remove the saved key
          </CheckField>
        )}
        <TestResult test={test} />
        <Submit
          disabled={saving.isPending || clashes}
          onCancel={onClose}
          aside={
            <Button
              disabled={test.isPending}
              onClick={(event) => event.currentTarget.form?.reportValidity() && test.mutate(body)}
            >
              {test.isPending ? "Testing…" : "Test connection"}
            </Button>
          }
        >
          Save
        </Submit>
      </Form>
    </Dialog>
  );
}

function keyHint(hasKey: boolean, keepsKey: boolean): string | undefined {
  if (!hasKey) return undefined;
  return keepsKey ? "Leave it empty to keep the saved one." : "The saved key is for the old host, and will be removed.";
}

export function RemoveDialog({ provider, onClose }: { provider: Provider; onClose: () => void }) {
  const removal = useRemoveKey();
  const what = provider.host_based ? provider.label : `the ${provider.label} key`;
  let next = "Agents on it fail until it is set up again.";
  if (provider.platform_default) next = "Agents on it go back to the credentials in the server’s environment.";
  if (provider.scope === "personal") next = "Your runs go back to the organization’s credentials, if it has any.";
  return (
    <ConfirmDialog
      title={`Remove ${what}?`}
      description={`What is saved for it is deleted. ${next}`}
      action="Remove"
      state={removal}
      onConfirm={() => removal.mutate(provider, { onSuccess: onClose })}
      onClose={onClose}
    />
  );
}
