import { KeyRound, Server, Trash2 } from "lucide-react";
import { formatDate } from "@/lib/time";
import { Badge } from "@/ui/badge";
import { Button, IconButton } from "@/ui/button";
import { Identity } from "@/ui/identity";
import { Time } from "@/ui/time";
import { isUsable, type Provider, useTestConnection } from "./queries";
import { TestResult } from "./test-result";

const SOURCES: Record<Provider["effective_source"], string> = {
  personal: "Your own key",
  host_resolver: "Supplied by the app",
  organization: "Saved",
  config: "From the environment",
  none: "Not set up",
};

type Props = { provider: Provider; onEdit: () => void; onRemove: () => void };

export function ProviderRow({ provider, onEdit, onRemove }: Props) {
  const test = useTestConnection();
  const { label, configured, editable, scope, effective_source: source } = provider;
  const testable = configured || (scope === "organization" && isUsable(provider));
  const action = configured ? "Edit" : "Set up";
  return (
    <li aria-label={label} className="flex flex-col gap-3 px-4 py-3">
      <Identity
        icon={provider.host_based ? Server : KeyRound}
        name={label}
        badge={
          <Badge tone={isUsable(provider) ? "success" : "neutral"}>
            {scope === "personal" && source === "organization" ? "The organization’s" : SOURCES[source]}
          </Badge>
        }
        about={configured ? <Saved provider={provider} /> : unsaved(provider)}
      >
        {editable && (
          <div className="flex items-center gap-1.5">
            {testable && (
              <Button
                aria-label={`Test ${label}`}
                disabled={test.isPending}
                onClick={() => test.mutate({ provider: provider.provider, scope })}
              >
                {test.isPending ? "Testing…" : "Test"}
              </Button>
            )}
            <Button aria-label={`${action} ${label}`} onClick={onEdit}>
              {action}
            </Button>
          </div>
        )}
        {configured && (editable || scope === "personal") && (
          <IconButton icon={Trash2} label={`Remove ${label}`} onClick={onRemove} />
        )}
      </Identity>
      <TestResult test={test} />
    </li>
  );
}

function Saved({ provider }: { provider: Provider }) {
  const { api_key_hint, base_url, default_base_url, host_based, set_by, updated_at } = provider;
  return (
    <>
      {(host_based || base_url !== default_base_url) && `${base_url} · `}
      {api_key_hint ? <code>{api_key_hint}</code> : "no key"}
      {set_by ? ` · set by ${set_by} on ` : " · set on "}
      {updated_at && <Time at={updated_at} format={formatDate} />}
    </>
  );
}

function unsaved({ provider, scope, effective_source, default_base_url, variable }: Provider) {
  if (scope === "personal") return "You have no key of your own for it.";
  if (effective_source === "host_resolver") return "The app’s own credentials come before any that are saved here.";
  if (effective_source === "config") return `${default_base_url} · what you save here comes first`;
  if (effective_source === "personal") return "The organization has nothing saved for it.";
  const save = `Save ${provider === "ollama" ? "its address" : "a key"} here`;
  if (!variable) return save;
  return (
    <>
      {save}, or set <code>{variable}</code>
    </>
  );
}
