import { useQuery } from "@tanstack/react-query";
import { ExternalLink, LogIn } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api/console";
import { formatMinute } from "@/lib/time";
import { Badge } from "@/ui/badge";
import { Button, buttonStyle } from "@/ui/button";
import { ConfirmDialog } from "@/ui/dialog";
import { FormError } from "@/ui/field";
import { Time } from "@/ui/time";
import { isSigningIn, type Login, loginQuery, useEndLogin, useStartLogin, useSubmitLoginCode } from "./queries";
import { SecretEntry } from "./secret-entry";

const ROW = "flex flex-wrap items-center gap-x-3 gap-y-2 text-sm text-soft";

/** The viewer's own Claude subscription in one sandbox. */
export function ClaudeLogin({ sandboxId }: { sandboxId: string }) {
  const { data: login, error } = useQuery(loginQuery(sandboxId));
  const [start, may] = [useStartLogin(sandboxId), useCan("run_commands")];
  if (!login) return error && <FormError error={error} />;
  if (login.held_by_another) return <p className={ROW}>Another member’s Claude login is in this sandbox.</p>;
  if (login.logged_in) return <SignedIn sandboxId={sandboxId} />;
  if (isSigningIn(login)) return <SigningIn login={login} />;
  const failure = start.error ?? (login.error_message ? new Error(login.error_message) : null);
  return (
    <div className="space-y-2">
      {failure && <FormError error={failure} />}
      <div className={ROW}>
        <Button icon={LogIn} disabled={!may || start.isPending} onClick={() => start.mutate()}>
          Sign in with Claude
        </Button>
        <span className="flex-1 basis-60">While you are signed in, only you can run sessions in this sandbox.</span>
      </div>
    </div>
  );
}

function SigningIn({ login }: { login: Login }) {
  const [submit, end] = [useSubmitLoginCode(login.sandbox_id), useEndLogin(login.sandbox_id)];
  const error = submit.error ?? end.error;
  const url = login.status === "awaiting_code" && login.authorize_url?.startsWith("https://") && login.authorize_url;
  return (
    <div className="space-y-2">
      {error && <FormError error={error} />}
      <div className={ROW}>
        {url && (
          <a href={url} target="_blank" rel="noreferrer" className={buttonStyle()}>
            <ExternalLink />
            Open Claude’s authorization page
          </a>
        )}
        <span role="status" className="flex-1 basis-48">
          {url && login.expires_at ? (
            <>
              Authorize there, and paste its code by <Time at={login.expires_at} format={formatMinute} />.
            </>
          ) : login.status === "verifying" ? (
            "Checking the code…"
          ) : (
            "Starting Claude’s sign-in…"
          )}
        </span>
        <Button variant="ghost" disabled={end.isPending} onClick={() => end.mutate()}>
          Cancel sign-in
        </Button>
      </div>
      {url && (
        <SecretEntry
          label="One-time code"
          action="Sign in"
          isBusy={submit.isPending}
          onEnter={(code) => submit.mutate(code, { onSuccess: submit.reset })}
        />
      )}
    </div>
  );
}

function SignedIn({ sandboxId }: { sandboxId: string }) {
  const [end, [isAsking, setAsking]] = [useEndLogin(sandboxId), useState(false)];
  return (
    <div className={ROW}>
      <Badge tone="success">Signed in to Claude</Badge>
      <span className="flex-1 basis-48">The login is yours alone, and ends with this sandbox.</span>
      <Button onClick={() => setAsking(true)}>Disconnect</Button>
      {isAsking && (
        <ConfirmDialog
          title="Disconnect your Claude login?"
          description="It is removed from this sandbox, and a session that is running on it is cancelled."
          action="Disconnect"
          state={end}
          onConfirm={() => end.mutate()}
          onClose={() => setAsking(false)}
        />
      )}
    </div>
  );
}
