import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { SquareTerminal, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Schemas } from "@/api/client";
import { formatDate } from "@/lib/time";
import { type Provider, useRemoveKey } from "@/settings/providers/queries";
import { Badge } from "@/ui/badge";
import { Button, IconButton } from "@/ui/button";
import { Snippet } from "@/ui/code";
import { ConfirmDialog } from "@/ui/dialog";
import { Identity } from "@/ui/identity";
import { Card, Section } from "@/ui/page";
import { Loaded } from "@/ui/states";
import { Time } from "@/ui/time";
import { shortId } from "../against";
import { repositoryName } from "../queries";
import { KeyEntry } from "./key-entry";
import { ClaudeLogin } from "./login";
import { codeFactsQuery, codingKeysQuery, type Runner } from "./queries";

type Facts = Schemas["SandboxList"];

export function CodingAgentConnections() {
  const [facts, keys] = [useQuery(codeFactsQuery), useQuery(codingKeysQuery)];
  return (
    <Section
      title="Claude Code and Codex"
      description="They edit a sandbox’s checkout. No other agent gets these keys."
    >
      <Loaded query={facts}>
        {(known) => (
          <Loaded query={keys}>
            {(rows) => (
              <Card>
                <ul className="divide-y">
                  {rows.map((row) =>
                    row.provider === "claude_code" && known.claude_code_login ? (
                      <MachineLogin key={row.provider} facts={known} />
                    ) : (
                      <KeyConnection key={row.provider} saved={row} facts={known} />
                    ),
                  )}
                </ul>
              </Card>
            )}
          </Loaded>
        )}
      </Loaded>
    </Section>
  );
}

type RowProps = { label: string; badge: ReactNode; about: ReactNode; actions?: ReactNode; children?: ReactNode };

function Row({ label, badge, about, actions, children }: RowProps) {
  return (
    <li aria-label={label} className="flex flex-col gap-3 px-4 py-3">
      <Identity icon={SquareTerminal} name={label} badge={badge} about={about}>
        {actions}
      </Identity>
      {children}
    </li>
  );
}

function MachineLogin({ facts }: { facts: Facts }) {
  const login = facts.claude_code_login;
  const badge = (
    <Badge tone={login?.logged_in ? "success" : "neutral"}>{login?.logged_in ? "Logged in" : "Not logged in"}</Badge>
  );
  const about = login?.logged_in
    ? `Sessions run on this machine’s own login (${login.auth_method}). The console never reads it.`
    : "Sessions run on this machine’s own login. Run this as the console’s user, and reload within a minute or two.";
  return (
    <Row label="Claude Code" badge={badge} about={about}>
      {!login?.logged_in && <Snippet code="claude auth login" />}
      <Unsupported runner="claude_code" facts={facts} />
    </Row>
  );
}

function KeyConnection({ saved, facts }: { saved: Provider; facts: Facts }) {
  const [doing, setDoing] = useState<"editing" | "removing">();
  const [remove, close] = [useRemoveKey(), () => setDoing(undefined)];
  const { label, configured, editable, needs_replacing: isStale } = saved;
  const runner = saved.provider as Runner;
  const logins = runner === "claude_code" && facts.code_sessions_supported ? facts.claude_code_sandboxes : null;
  const isConnected = runner === "codex" ? facts.codex_connected : facts.claude_code_connected;
  const badge = (
    <Badge tone={isStale ? "warning" : isConnected ? "success" : "neutral"}>
      {isStale ? "Needs a new key" : isConnected ? "Connected" : "Not connected"}
    </Badge>
  );
  const action = doing === "editing" ? "Cancel" : configured ? "Replace key" : "Add key";
  const actions = editable && (
    <div className="flex items-center gap-1.5">
      <Button aria-label={`${action} for ${label}`} onClick={() => setDoing(doing ? undefined : "editing")}>
        {action}
      </Button>
      {configured && <IconButton icon={Trash2} label={`Remove ${label}’s key`} onClick={() => setDoing("removing")} />}
    </div>
  );
  return (
    <Row label={label} badge={badge} about={<AboutKey saved={saved} hasLogins={Boolean(logins)} />} actions={actions}>
      {doing === "editing" && <KeyEntry runner={runner} onSaved={close} />}
      {logins && <SandboxLogins logins={logins} />}
      <Unsupported runner={runner} facts={facts} />
      {doing === "removing" && (
        <ConfirmDialog
          title={`Remove ${label}’s key?`}
          description="No new session can run on it. One that is running goes on."
          action="Remove key"
          state={remove}
          onConfirm={() => remove.mutate(saved, { onSuccess: close })}
          onClose={close}
        />
      )}
    </Row>
  );
}

function AboutKey({ saved, hasLogins }: { saved: Provider; hasLogins: boolean }) {
  if (saved.needs_replacing) return `Its key was saved for ${saved.base_url}, and sessions now connect elsewhere.`;
  if (!saved.updated_at) {
    const needs = hasLogins
      ? "Sign in below, or add an API key for those who do not."
      : `It needs an ${saved.provider === "codex" ? "OpenAI" : "Anthropic"} API key.`;
    return saved.editable ? needs : `${needs} Adding one takes the permission manage_credentials.`;
  }
  return (
    <>
      <code>{saved.hint}</code>
      {saved.set_by ? ` · set by ${saved.set_by} on ` : " · set on "}
      <Time at={saved.updated_at} format={formatDate} />
    </>
  );
}

function SandboxLogins({ logins }: { logins: Schemas["LoginState"][] }) {
  if (!logins.length) {
    return (
      <p className="text-sm text-soft">
        Your Claude subscription signs in inside a sandbox, and none is ready.{" "}
        <Link to="/sandboxes" className="link">
          Start a sandbox
        </Link>
      </p>
    );
  }
  return logins.map(({ sandbox_id: sandboxId, repository }) => (
    <div key={sandboxId} className="space-y-2 rounded-lg border bg-sunken px-3 py-2.5">
      <Link to="/sandboxes/$sandboxId" params={{ sandboxId }} search={{ tab: "code" }} className="link block text-sm">
        {repositoryName(repository)} · {shortId(sandboxId)}
      </Link>
      <ClaudeLogin sandboxId={sandboxId} />
    </div>
  ));
}

function Unsupported({ runner, facts }: { runner: Runner; facts: Facts }) {
  if (facts.code_runners.includes(runner)) return null;
  const { name, unavailable_because: reason } = facts.backend;
  return (
    <p className="text-sm text-soft">{reason ?? `The backend ${name} cannot run it as this console is set up.`}</p>
  );
}
