import { api } from "@/api/client";
import { ConfirmDialog, Dialog } from "@/ui/dialog";
import { Form, Submit } from "@/ui/field";
import { toast } from "@/ui/toast";
import { LinkDialog, RoleField } from "./fields";
import { type Member, nameOf, useMemberChange } from "./queries";
import type { Role } from "./roles";

type Props = { member: Member; onClose: () => void };

const pathOf = (member: Member) => ({ id: member.id ?? "" });

const closing = (message: string, onClose: () => void) => ({
  onSuccess() {
    toast(message);
    onClose();
  },
});

export function RoleDialog({ member, onClose }: Props) {
  const change = useMemberChange((role: Role) =>
    api.patch("/api/members/{id}", { path: pathOf(member), body: { role } }),
  );
  return (
    <Dialog
      title={`Change the role of ${nameOf(member)}`}
      description="It applies at once. Their API keys lose what the new role lacks, and their invitations and browser grants end."
      onClose={onClose}
    >
      <Form
        error={change.error}
        onSubmit={(values) => change.mutate(values.get("role") as Role, closing("Role changed", onClose))}
      >
        <RoleField initial={member.role} />
        <Submit disabled={change.isPending} onCancel={onClose}>
          Change role
        </Submit>
      </Form>
    </Dialog>
  );
}

export function PasswordLinkDialog({ member, onClose }: Props) {
  const creation = useMemberChange(() => api.post("/api/members/{id}/password_link", { path: pathOf(member) }));
  if (creation.data) return <LinkDialog link={creation.data} email={member.email} onClose={onClose} />;
  return (
    <Dialog
      title={`Reset the password of ${nameOf(member)}`}
      description="You get a link with which they choose a new one. The old one works until then."
      onClose={onClose}
    >
      <Form error={creation.error} onSubmit={creation.mutate}>
        <Submit disabled={creation.isPending} onCancel={onClose}>
          Create link
        </Submit>
      </Form>
    </Dialog>
  );
}

export function SignOutDialog({ member, onClose }: Props) {
  const ending = useMemberChange(() => api.delete("/api/members/{id}/sessions", { path: pathOf(member) }));
  return (
    <ConfirmDialog
      title={`Sign ${nameOf(member)} out everywhere?`}
      description="Their sessions, browser grants and invitations end. Their API keys stay, and they can sign in again."
      action="Sign out"
      state={ending}
      onConfirm={() => ending.mutate(undefined, closing(`Signed out ${nameOf(member)}`, onClose))}
      onClose={onClose}
    />
  );
}

export function RemoveDialog({ member, onClose }: Props) {
  const removal = useMemberChange(() => api.delete("/api/members/{id}", { path: pathOf(member) }));
  return (
    <ConfirmDialog
      title={`Remove ${nameOf(member)}?`}
      description="They are signed out, and every API key that they made is revoked, those that send traces too. Their agents, runs and evaluations stay."
      action="Remove"
      state={removal}
      onConfirm={() => removal.mutate(undefined, closing(`Removed ${nameOf(member)}`, onClose))}
      onClose={onClose}
    />
  );
}
