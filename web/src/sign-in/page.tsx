import { useMutation } from "@tanstack/react-query";
import { useSyncExternalStore } from "react";
import { api, type Schemas } from "@/api/client";
import { MOUNT_PATH } from "@/api/mount";
import { Snippet } from "@/ui/code";
import { Field, Form, FormError } from "@/ui/field";
import { type Door, Frame, ProviderButton, Submit } from "./door";
import { Join } from "./join";

/** A second link pasted into the same tab changes only what follows the #, which loads nothing. */
function onHashChange(changed: () => void) {
  addEventListener("hashchange", changed);
  return () => removeEventListener("hashchange", changed);
}

export default function SignInPage({ door }: { door: Door }) {
  const token = useSyncExternalStore(onHashChange, () => location.hash.slice(1));
  if (location.pathname === `${MOUNT_PATH}join`) return <Join key={token} door={door} token={token} />;
  return door.hasNoMembers ? <NoMembers door={door} /> : <SignIn door={door} />;
}

function SignIn({ door }: { door: Door }) {
  // The page stands at the address that was asked for, except when the provider has sent someone back refused.
  const next = door.problem ? "/" : `/${location.href.slice(document.baseURI.length)}`;
  const signIn = useMutation({
    mutationFn: (body: Schemas["Credentials"]) => api.post("/api/session", { body }),
    onSuccess: () => (door.problem ? location.replace(MOUNT_PATH) : location.reload()),
    meta: { showsOwnError: true },
  });
  return (
    <Frame title="Sign in">
      {door.problem && signIn.isIdle && <FormError error={new Error(door.problem)} />}
      <ProviderButton door={door} wish={{ next: next.length > 1500 ? "/" : next }} />
      {door.password && (
        <Form
          error={signIn.error}
          onSubmit={(values) =>
            signIn.mutate({ email: String(values.get("email")), password: String(values.get("password")) })
          }
        >
          <Field label="Mail address" name="email" inputMode="email" autoComplete="username" required autoFocus />
          <Field label="Password" name="password" type="password" autoComplete="current-password" required />
          <Submit isBusy={signIn.isPending || signIn.isSuccess}>Sign in</Submit>
          <p className="text-sm text-muted">Forgot your password? An admin can give you a link to choose a new one.</p>
        </Form>
      )}
    </Frame>
  );
}

function NoMembers({ door }: { door: Door }) {
  return (
    <Frame
      title="This console has no members yet"
      description="Open the link that the server printed as it started, or run this where it runs and reload."
    >
      {door.problem && <FormError error={new Error(door.problem)} />}
      <Snippet
        code={`pilothouse users create \\\n  you@example.com --role admin${door.password ? "" : " --no-password"}`}
      />
    </Frame>
  );
}
