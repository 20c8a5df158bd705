import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import type { Schemas } from "@/api/client";
import { readySandboxesQuery, type Sandbox, sandboxName, sandboxQuery } from "./queries";

export const AGAINST_LABEL = "Run against sandbox";
const KEY_PREFIX = "sandbox:";

export const shortId = (id: string): string => id.slice(0, 8);

export const usedName = (used: Schemas["UsedSandbox"] | Sandbox): string =>
  `${sandboxName(used)} · ${shortId(used.session_id)}`;

/** The id in an MCP server's key, if that is a sandbox's. */
export const sandboxIdIn = (key: string): string | undefined =>
  key.startsWith(KEY_PREFIX) ? key.slice(KEY_PREFIX.length) : undefined;

/** What a select offers. A chosen one stays after it has stopped, so that no run quietly goes without it. */
export function useSandboxChoices(chosen: string | null | undefined): { id: string; label: string }[] {
  const { data } = useQuery(readySandboxesQuery);
  const serving = data?.sandboxes.filter((sandbox) => !sandbox.app_has_stopped) ?? [];
  const ready = serving.map((sandbox) => ({ id: sandbox.id, label: usedName(sandbox) }));
  if (!chosen || ready.some(({ id }) => id === chosen)) return ready;
  return [...ready, { id: chosen, label: shortId(chosen) + (data ? " (not ready)" : "") }];
}

type OptionsProps = { choices: { id: string; label: string }[]; otherwise?: string };

export function SandboxOptions({ choices, otherwise = "No sandbox" }: OptionsProps) {
  return (
    <>
      <option value="">{otherwise}</option>
      {choices.map(({ id, label }) => (
        <option key={id} value={id}>
          {label}
        </option>
      ))}
    </>
  );
}

/** For a run that keeps only its sandbox's id. */
export function SandboxName({ id }: { id: string }) {
  const { data } = useQuery(sandboxQuery(id));
  return data ? usedName(data) : shortId(id);
}

export function SandboxLink({ id, className }: { id: string; className: string }) {
  return (
    <Link to="/sandboxes/$sandboxId" params={{ sandboxId: id }} className={className}>
      <SandboxName id={id} />
    </Link>
  );
}
