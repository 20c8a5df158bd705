import { useQuery } from "@tanstack/react-query";
import { KeyRound, LogIn } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "@/api/client";
import { useCan } from "@/api/console";
import { formatDayMinute } from "@/lib/time";
import { Button } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { ConfirmDialog } from "@/ui/dialog";
import { FormError } from "@/ui/field";
import { Card, Section } from "@/ui/page";
import { Loaded } from "@/ui/states";
import { Time } from "@/ui/time";
import type { Project } from "../queries";
import { AccountDialog } from "./account-dialog";
import { ByHand } from "./by-hand";
import { signInQuery, useCheckAccount, useRemoveSignIn } from "./queries";
import { Way } from "./way";

const OUTCOMES = {
  signed_in: { tone: "success", title: "Signed in" },
  failed: { tone: "danger", title: "The sign-in failed" },
  unsupported: { tone: "warning", title: "An account cannot sign in there" },
} as const;

export function SignInPanel({ project }: { project: Project }) {
  const [query, may] = [useQuery(signInQuery(project.id)), useCan("manage_project_secrets")];
  const isSet = query.data?.sign_in.password_set || query.data?.sign_in.storage_state_set;
  return (
    <Section
      title="Sign-in"
      description="Without one, the explorer sees only what a visitor can."
      action={may && isSet && <Remove projectId={project.id} />}
    >
      <Card>
        <Loaded query={query}>
          {(reply) => (
            <div className="divide-y">
              <Account project={project} reply={reply} may={may} />
              <SavedBrowser project={project} savedAt={reply.sign_in.storage_state_saved_at} may={may} />
            </div>
          )}
        </Loaded>
      </Card>
    </Section>
  );
}

type WayProps = { project: Project; may: boolean };

function Account({ project, reply, may }: WayProps & { reply: Schemas["SignInReply"] }) {
  const { sign_in: saved, warnings } = reply;
  const [isEditing, setEditing] = useState(false);
  const check = useCheckAccount(project.id);
  const onSaved = () => {
    setEditing(false);
    check.reset();
  };
  const actions = may && (
    <>
      {saved.password_set && project.sandbox?.status === "ready" && (
        <Button icon={LogIn} disabled={check.isPending} onClick={() => check.mutate()}>
          {check.isPending ? "Signing in…" : "Check sign-in"}
        </Button>
      )}
      <Button icon={KeyRound} onClick={() => setEditing(true)}>
        {saved.password_set ? "Edit account" : "Add an account"}
      </Button>
    </>
  );
  const state = saved.login
    ? `${saved.login}, at ${saved.login_url}`
    : "A login and a password that the app's seeds create.";
  return (
    <Way title="An account" state={state} actions={actions}>
      {warnings?.map((warning) => (
        <Callout key={warning} tone="warning" title={warning} />
      ))}
      {check.error && <FormError error={check.error} />}
      {check.data && (
        <div role="status">
          <Callout {...OUTCOMES[check.data.status]}>
            <p>{check.data.message}</p>
          </Callout>
        </div>
      )}
      {isEditing && (
        <AccountDialog projectId={project.id} saved={saved} onSaved={onSaved} onClose={() => setEditing(false)} />
      )}
    </Way>
  );
}

function SavedBrowser({ project, savedAt, may }: WayProps & { savedAt?: string | null }) {
  const { sandbox } = project;
  const state = savedAt ? (
    <>
      Saved <Time at={savedAt} format={formatDayMinute} />. Browsers that the project starts begin with it.
    </>
  ) : (
    "Sign in yourself while the app runs, and keep the browser's cookies."
  );
  if (!may || sandbox?.status !== "ready") return <Way title="By hand" state={state} />;
  return <ByHand key={sandbox.id} projectId={project.id} sandboxId={sandbox.id} state={state} />;
}

function Remove({ projectId }: { projectId: string }) {
  const [isAsking, setAsking] = useState(false);
  const remove = useRemoveSignIn(projectId);
  return (
    <>
      <Button variant="ghost" onClick={() => setAsking(true)}>
        Use no sign-in
      </Button>
      {isAsking && (
        <ConfirmDialog
          title="Use no sign-in?"
          description="The account and the saved browser sign-in both go. A browser that is running stays signed in."
          action="Remove sign-in"
          state={remove}
          onConfirm={() => remove.mutate()}
          onClose={() => setAsking(false)}
        />
      )}
    </>
  );
}
