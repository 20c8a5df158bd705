import { useQuery } from "@tanstack/react-query";
import { KeyRound } from "lucide-react";
import { useCan } from "@/api/console";
import { Callout } from "@/ui/callout";
import { ServerMessage } from "@/ui/server-message";
import { KeyEntry } from "./key-entry";
import { ClaudeLogin } from "./login";
import { codeFactsQuery, codeSessionsQuery, isSigningIn, loginQuery, type Runner } from "./queries";

const SOURCES = {
  api_key: "the organization’s API key",
  local_login: "this machine’s Claude login",
  sandbox_login: "your own Claude subscription",
};

/** What the next session would authenticate with, or the way to connect it without leaving the page. */
export function RunnerConnection({ sandboxId, runner }: { sandboxId: string; runner: Runner }) {
  const state = useQuery(codeSessionsQuery(sandboxId)).data?.runners.find((each) => each.runner === runner);
  const auth = useQuery(codeFactsQuery).data?.claude_code_auth;
  const mode = runner === "codex" ? "api_key" : auth;
  const login = useQuery({ ...loginQuery(sandboxId), enabled: mode === "sandbox_login" }).data;
  const maySave = useCan("manage_credentials");
  if (!state || !mode) return null;
  if (state.refusal && (state.code !== "not_connected" || mode === "local_login")) {
    return <Callout tone="neutral" title={<ServerMessage text={state.refusal} />} />;
  }
  const needsKey = state.refusal && !(mode === "sandbox_login" && isSigningIn(login));
  return (
    <div className="space-y-3 rounded-lg border bg-sunken px-3 py-2.5">
      <p className="flex items-center gap-2 text-sm text-soft">
        <KeyRound className="text-muted" />
        {state.credential_mode
          ? `${state.label} will run on ${SOURCES[state.credential_mode]}.`
          : `${state.label} is not connected yet.`}
      </p>
      {mode === "sandbox_login" && <ClaudeLogin sandboxId={sandboxId} />}
      {needsKey && maySave && <KeyEntry key={runner} runner={runner} />}
      {needsKey && !maySave && (
        <p className="text-sm text-muted">An administrator can add an API key under Settings → Integrations.</p>
      )}
    </div>
  );
}
