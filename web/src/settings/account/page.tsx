import { useQuery } from "@tanstack/react-query";
import { UserRound } from "lucide-react";
import { useState } from "react";
import { api, type Schemas } from "@/api/client";
import { useConsole } from "@/api/console";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { Actions, Field, Form, Submit } from "@/ui/field";
import { Card, Column, Page, Section } from "@/ui/page";
import { EmptyState, Loaded } from "@/ui/states";
import { toast } from "@/ui/toast";
import { useMemberChange } from "../organization/queries";
import { ROLES, type Role } from "../organization/roles";
import { KeepKeysField, NewPasswordField } from "./password-fields";
import { accountQuery } from "./queries";
import { Sessions } from "./sessions";

export default function AccountPage() {
  const { member, version } = useConsole();
  const query = useQuery({ ...accountQuery, enabled: !!member });
  return (
    <Page title="Your account" actions={<span className="text-sm text-muted">Version {version}</span>}>
      {member ? (
        <Column>
          <Loaded query={query}>
            {(account) => (
              <>
                <Profile member={account.member} />
                {account.has_password && <Password email={account.member.email} />}
                <Sessions sessions={account.sessions} />
              </>
            )}
          </Loaded>
        </Column>
      ) : (
        <EmptyState
          icon={UserRound}
          title="You have no account here"
          description="You did not sign in to this console itself, so it keeps no password or sessions of yours."
        />
      )}
    </Page>
  );
}

function Profile({ member }: { member: Schemas["MemberSummary"] }) {
  const renaming = useMemberChange((name: string) => api.patch("/api/account", { body: { name } }));
  const { label, can } = ROLES[member.role as Role];
  return (
    <Section title="Profile" description={`${label}: ${can}`}>
      <Card padded>
        <Form
          error={renaming.error}
          onSubmit={(values) => renaming.mutate(String(values.get("name")), { onSuccess: () => toast("Saved") })}
        >
          <div className="grid gap-3 sm:grid-cols-2">
            <Field label="Name" name="name" autoComplete="name" maxLength={100} defaultValue={member.name ?? ""} />
            <Field label="Mail address" readOnly value={member.email ?? ""} />
          </div>
          <Actions>
            <Button type="submit" disabled={renaming.isPending}>
              Save
            </Button>
          </Actions>
        </Form>
      </Card>
    </Section>
  );
}

function Password({ email }: { email: string | null }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <Section
      title="Password"
      description="Changing it signs you out of every other browser."
      action={<Button onClick={() => setOpen(true)}>Change password</Button>}
    >
      {isOpen && <PasswordDialog email={email} onClose={() => setOpen(false)} />}
    </Section>
  );
}

function PasswordDialog({ email, onClose }: { email: string | null; onClose: () => void }) {
  const change = useMemberChange((values: FormData) =>
    api.put("/api/account/password", {
      body: {
        current_password: String(values.get("current")),
        password: String(values.get("password")),
        keep_keys: values.has("keep_keys"),
      },
    }),
  );
  function onSuccess() {
    toast("Your password has changed");
    onClose();
  }
  return (
    <Dialog title="Change your password" onClose={onClose}>
      <Form error={change.error} onSubmit={(values) => change.mutate(values, { onSuccess })}>
        {/* For a password manager. */}
        <input hidden readOnly autoComplete="username" value={email ?? ""} />
        <Field label="Current password" name="current" type="password" autoComplete="current-password" required />
        <NewPasswordField label="New password" />
        <KeepKeysField />
        <Submit disabled={change.isPending} onCancel={onClose}>
          Change password
        </Submit>
      </Form>
    </Dialog>
  );
}
