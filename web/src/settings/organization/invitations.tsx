import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, type Schemas } from "@/api/client";
import { formatDate } from "@/lib/time";
import { Badge } from "@/ui/badge";
import { Button } from "@/ui/button";
import { ConfirmDialog, Dialog } from "@/ui/dialog";
import { Field, Form, Submit } from "@/ui/field";
import { Card, Section } from "@/ui/page";
import { Loaded } from "@/ui/states";
import { Table, Td, Th, TwoLines } from "@/ui/table";
import { Time } from "@/ui/time";
import { LinkDialog, RoleField } from "./fields";
import { invitationsQuery, useMemberChange } from "./queries";
import type { Role } from "./roles";

type Invitation = Schemas["Invitation"];

export function Invitations({ isAdmin }: { isAdmin: boolean }) {
  const query = useQuery(invitationsQuery);
  const [withdrawing, setWithdrawing] = useState<Invitation>();
  if (query.isPending || query.data?.length === 0) return null;
  const head = (
    <>
      <Th>Mail address</Th>
      <Th from="sm" className="w-24">
        Role
      </Th>
      <Th from="md" className="w-28">
        Expires
      </Th>
      {isAdmin && (
        <Th className="w-26">
          <span className="sr-only">Actions</span>
        </Th>
      )}
    </>
  );
  return (
    <Section title="Invitations" description="Not accepted yet. Inviting an address again replaces its link.">
      <Card>
        <Loaded query={query}>
          {(invitations) => (
            <Table label="Invitations" head={head}>
              {invitations.map((invitation) => (
                <tr key={invitation.id}>
                  <Td>
                    <TwoLines under={invitation.created_by && `Invited by ${invitation.created_by}`}>
                      <span className="font-medium">{invitation.email}</span>
                    </TwoLines>
                  </Td>
                  <Td from="sm">
                    <Badge>{invitation.role}</Badge>
                  </Td>
                  <Td from="md">
                    <Time at={invitation.expires_at} format={formatDate} />
                  </Td>
                  {isAdmin && (
                    <Td numeric>
                      <Button
                        size="sm"
                        aria-label={`Withdraw the invitation of ${invitation.email}`}
                        onClick={() => setWithdrawing(invitation)}
                      >
                        Withdraw
                      </Button>
                    </Td>
                  )}
                </tr>
              ))}
            </Table>
          )}
        </Loaded>
      </Card>
      {withdrawing && <WithdrawDialog invitation={withdrawing} onClose={() => setWithdrawing(undefined)} />}
    </Section>
  );
}

function WithdrawDialog({ invitation: { id, email }, onClose }: { invitation: Invitation; onClose: () => void }) {
  const withdrawal = useMemberChange(async () => {
    await api.delete("/api/invitations/{id}", { path: { id } });
    onClose(); // Here, since the section and this dialog go with the last invitation.
  });
  return (
    <ConfirmDialog
      title={`Withdraw the invitation of ${email}?`}
      description="Its link stops working."
      action="Withdraw"
      state={withdrawal}
      onConfirm={() => withdrawal.mutate(undefined)}
      onClose={onClose}
    />
  );
}

export function InviteDialog({ onClose }: { onClose: () => void }) {
  const creation = useMemberChange((values: FormData) =>
    api.post("/api/invitations", { body: { email: String(values.get("email")), role: values.get("role") as Role } }),
  );
  if (creation.data)
    return <LinkDialog link={creation.data} email={creation.data.invitation.email} onClose={onClose} />;
  return (
    <Dialog title="Invite a member" onClose={onClose}>
      <Form error={creation.error} onSubmit={creation.mutate}>
        <Field label="Mail address" name="email" inputMode="email" required placeholder="name@example.com" />
        <RoleField initial="member" />
        <Submit disabled={creation.isPending} onCancel={onClose}>
          Create invitation
        </Submit>
      </Form>
    </Dialog>
  );
}
