import { useQuery } from "@tanstack/react-query";
import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";
import { useCan, useConsole } from "@/api/console";
import { formatDate, formatDayMinute } from "@/lib/time";
import { Badge } from "@/ui/badge";
import { Button } from "@/ui/button";
import { ConfirmDialog } from "@/ui/dialog";
import { Card, Column, Page, Section } from "@/ui/page";
import { EmptyState, Loaded } from "@/ui/states";
import { Table, Td, Th } from "@/ui/table";
import { Time } from "@/ui/time";
import { toast } from "@/ui/toast";
import { NewKeyDialog } from "./new-key";
import { type ApiKey, keysQuery, MANAGE_KEYS, useRevokeKey } from "./queries";

export default function KeysPage() {
  const { needs_key } = useConsole();
  const allowed = useCan(MANAGE_KEYS);
  const query = useQuery(keysQuery);
  const [creating, setCreating] = useState(false);
  const [revoking, setRevoking] = useState<ApiKey>();
  const create = allowed && (
    <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
      New key
    </Button>
  );
  const none = needs_key
    ? "Programs need one to send traces or call the API."
    : "This console takes traces without one. A key that is sent is still held to its scopes.";

  return (
    <Page title="API keys">
      <Column>
        <Section
          title="Keys for programs"
          description="A program sends its key as a Bearer token, and can do only what the key’s scopes allow."
          action={create}
        >
          <Card>
            <Loaded query={query}>
              {(keys) =>
                keys.length ? (
                  <KeyTable keys={keys} onRevoke={setRevoking} />
                ) : (
                  <EmptyState icon={KeyRound} title="No keys yet" description={none} />
                )
              }
            </Loaded>
          </Card>
        </Section>
      </Column>
      {creating && <NewKeyDialog onClose={() => setCreating(false)} />}
      {revoking && <RevokeDialog apiKey={revoking} onClose={() => setRevoking(undefined)} />}
    </Page>
  );
}

function KeyTable({ keys, onRevoke }: { keys: ApiKey[]; onRevoke: (key: ApiKey) => void }) {
  const head = (
    <>
      <Th>Name</Th>
      <Th from="sm">Scopes</Th>
      <Th from="md" className="w-28">
        Created
      </Th>
      <Th from="sm" className="w-30">
        Last used
      </Th>
      <Th className="w-23">
        <span className="sr-only">Actions</span>
      </Th>
    </>
  );
  return (
    <Table label="API keys" head={head}>
      {keys.map((key) => (
        <tr key={key.id}>
          <Td>
            <p className="pt-1.5 font-medium wrap-anywhere">{key.name}</p>
            <p className="text-sm text-muted sm:pb-1.5">
              <code>{key.masked_token}</code>
            </p>
            <p className="pb-2 text-xs text-muted sm:hidden">{key.scopes.join(" · ")}</p>
          </Td>
          <Td from="sm">
            <div className="flex flex-wrap gap-1 py-2">
              {key.scopes.map((scope) => (
                <Badge key={scope}>{scope}</Badge>
              ))}
            </div>
          </Td>
          <Td from="md">
            <Time at={key.created_at} format={formatDate} />
          </Td>
          <Td from="sm">
            {key.last_used_at ? (
              <Time at={key.last_used_at} format={formatDayMinute} />
            ) : (
              <span className="text-muted">Never</span>
            )}
          </Td>
          <Td numeric>
            {key.revocable && (
              <Button size="sm" aria-label={`Revoke ${key.name}`} onClick={() => onRevoke(key)}>
                Revoke
              </Button>
            )}
          </Td>
        </tr>
      ))}
    </Table>
  );
}

function RevokeDialog({ apiKey, onClose }: { apiKey: ApiKey; onClose: () => void }) {
  const revocation = useRevokeKey();
  function onSuccess() {
    toast(`Revoked ${apiKey.name}`);
    onClose();
  }
  return (
    <ConfirmDialog
      title={`Revoke ${apiKey.name}?`}
      description={`Programs that use ${apiKey.masked_token} are refused from now on. The traces that they sent stay.`}
      action="Revoke"
      state={revocation}
      onConfirm={() => revocation.mutate(apiKey, { onSuccess })}
      onClose={onClose}
    />
  );
}
