import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useCan, useConsole } from "@/api/console";
import { RepositoryField } from "@/settings/integrations/repository-field";
import { isUsable, providersQuery } from "@/settings/providers/queries";
import { Callout } from "@/ui/callout";
import { Dialog } from "@/ui/dialog";
import { CheckField, Field, Form, SelectField, Submit } from "@/ui/field";
import { readySandboxesQuery, type Sandbox, useStartSandbox } from "./queries";
import { NoIsolation } from "./status";

const BOOTSTRAPS = [
  { value: "auto", label: "If it has none" },
  { value: "always", label: "Always, even if it depends on Pilothouse" },
  { value: "never", label: "Never: boot it as it is" },
] as const;

type Props = {
  repository?: string;
  gitRef?: string | null;
  onStarted: (sandbox: Sandbox) => void;
  onClose: () => void;
};

export function StartSandboxDialog({ repository: given = "", gitRef, onStarted, onClose }: Props) {
  const [repository, setRepository] = useState(given);
  const backend = useQuery(readySandboxesQuery).data?.backend;
  const start = useStartSandbox();
  const submit = (values: FormData) =>
    start.mutate(
      {
        repository,
        ref: String(values.get("ref")),
        lend_providers: values.getAll("lend").map(String),
        bootstrap: BOOTSTRAPS.find(({ value }) => value === values.get("bootstrap"))?.value ?? "auto",
        keep_on_failure: true,
      },
      { onSuccess: onStarted },
    );
  return (
    <Dialog
      title="Start a sandbox"
      description="It checks a commit out and boots the app on databases of its own."
      onClose={onClose}
    >
      <Form onSubmit={submit} error={start.error}>
        <RepositoryField value={repository} onChange={setRepository} />
        <Field label="Branch, tag or commit" name="ref" defaultValue={gitRef ?? ""} placeholder="The default branch" />
        <SelectField label="Add Pilothouse to the checkout" name="bootstrap">
          {BOOTSTRAPS.map(({ value, label }) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </SelectField>
        <LendKeys />
        <Hindrance reason={backend?.unavailable_because} />
        {backend && !backend.isolates && !backend.unavailable_because && <NoIsolation />}
        <Submit disabled={start.isPending || !repository.trim()} onCancel={onClose}>
          Start sandbox
        </Submit>
      </Form>
    </Dialog>
  );
}

function LendKeys() {
  const providers = useQuery(providersQuery()).data?.provider_keys.filter(isUsable) ?? [];
  if (!useCan("manage_credentials") || !providers.length) return null;
  return (
    <fieldset className="space-y-1.5">
      <legend className="text-sm font-medium text-soft">Provider keys that its code may read</legend>
      {providers.map(({ provider, label }) => (
        <CheckField key={provider} name="lend" value={provider}>
          {label}
        </CheckField>
      ))}
      <p className="text-sm text-muted">The checkout's own agents need one to be evaluated. Its tools need none.</p>
    </fieldset>
  );
}

/** Why the viewer cannot start a sandbox, if they cannot. */
export function Hindrance({ reason }: { reason?: string | null }) {
  const [may, isLocal] = [useCan("run_commands"), useConsole().mode === "local"];
  if (may && !reason) return null;
  const lacking = isLocal
    ? "Sandboxes reach this machine, so they need the operator token. Open the link that the console printed as it started."
    : "Sandboxes need the permission run_commands. Ask an administrator of this console for it.";
  return (
    <Callout tone="neutral" title="You cannot start a sandbox yet">
      <p className="text-sm">{reason ?? lacking}</p>
    </Callout>
  );
}
