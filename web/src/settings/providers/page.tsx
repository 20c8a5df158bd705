import { useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "@/api/client";
import { useUrlState } from "@/lib/search";
import { Button } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Card, Column, Page, Section } from "@/ui/page";
import { Segmented } from "@/ui/segmented";
import { Loaded } from "@/ui/states";
import { KeyDialog, RemoveDialog } from "./dialogs";
import { type Provider, providersQuery, type Scope } from "./queries";
import { ProviderRow } from "./row";

const SCOPES = [
  { value: "organization", label: "Organization" },
  { value: "personal", label: "Personal" },
] as const;

const PURPOSES: Record<Scope, string> = {
  organization: "Agents and the playground call models with these credentials.",
  personal: "Runs that you start use your own key in place of the organization’s, and are billed to your account.",
};

export default function ProvidersPage() {
  const [search, update] = useUrlState();
  const personalKeys = useQuery(providersQuery()).data?.personal_keys_enabled;
  const scope = personalKeys && search.scope === "personal" ? "personal" : "organization";
  const query = useQuery(providersQuery(scope));
  const choose = (next: Scope) => update({ scope: next === "personal" ? next : undefined });
  return (
    <Page
      title="Providers"
      actions={personalKeys && <Segmented label="Whose keys" value={scope} options={SCOPES} onChange={choose} />}
    >
      <Column>
        <Loaded query={query}>{(list) => <Providers list={list} />}</Loaded>
      </Column>
    </Page>
  );
}

function Providers({ list }: { list: Schemas["ProviderKeyList"] }) {
  const { scope, provider_keys: providers, can_manage_organization_keys: canManage } = list;
  const [search, update] = useUrlState();
  const [adding, setAdding] = useState(false);
  const [removing, setRemoving] = useState<Provider>();
  const edit = (provider?: string) => update({ edit: provider }, { replace: true });
  const editing = providers.find((one) => one.provider === search.edit && one.editable);
  const hosts = providers.filter((one) => !one.built_in);
  const shared = { scope, taken: providers.map((one) => one.provider) };

  const rows = (shown: Provider[]) => (
    <ul className="divide-y">
      {shown.map((one) => (
        <ProviderRow
          // A test's result is of the credentials that were saved then.
          key={`${scope} ${one.provider} ${one.updated_at}`}
          provider={one}
          onEdit={() => edit(one.provider)}
          onRemove={() => setRemoving(one)}
        />
      ))}
    </ul>
  );

  return (
    <>
      {scope === "organization" && !canManage && (
        <Callout tone="neutral" title="Changing these needs the permission manage_credentials." />
      )}
      <Section title="Model providers" description={PURPOSES[scope]}>
        <Card>{rows(providers.filter((one) => one.built_in))}</Card>
      </Section>
      <Section
        title="Compatible hosts"
        description="Any other server that speaks OpenAI’s API: vLLM, LM Studio, llama.cpp, Groq, or your own gateway."
        action={
          canManage && (
            <Button icon={Plus} onClick={() => setAdding(true)}>
              Add a host
            </Button>
          )
        }
      >
        <Card>
          {hosts.length ? (
            rows(hosts)
          ) : (
            <p className="px-4 py-6 text-center text-muted">None yet. Add one, and it shows in every model picker.</p>
          )}
        </Card>
      </Section>
      {adding && <KeyDialog {...shared} onClose={() => setAdding(false)} />}
      {editing && <KeyDialog {...shared} provider={editing} onClose={() => edit()} />}
      {removing && <RemoveDialog provider={removing} onClose={() => setRemoving(undefined)} />}
    </>
  );
}
