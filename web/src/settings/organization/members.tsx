import { Ellipsis } from "lucide-react";
import { useState } from "react";
import { useConsole } from "@/api/console";
import { Badge } from "@/ui/badge";
import { IconButton } from "@/ui/button";
import { Menu } from "@/ui/menu";
import { Table, Td, Th, TwoLines } from "@/ui/table";
import { PasswordLinkDialog, RemoveDialog, RoleDialog, SignOutDialog } from "./dialogs";
import { type Member, nameOf } from "./queries";

const CHANGES = [
  { label: "Change role…", Dialog: RoleDialog },
  { label: "Reset password…", Dialog: PasswordLinkDialog },
  { label: "Sign out everywhere…", Dialog: SignOutDialog },
  { label: "Remove…", Dialog: RemoveDialog },
];

export function MemberTable({ members, isAdmin }: { members: Member[]; isAdmin: boolean }) {
  const { member: me, password_sign_in } = useConsole();
  const [open, setOpen] = useState<(typeof CHANGES)[number] & { member: Member }>();
  const changes = CHANGES.filter(({ Dialog }) => password_sign_in || Dialog !== PasswordLinkDialog);
  const head = (
    <>
      <Th>Name</Th>
      <Th className="w-24 sm:w-40">Role</Th>
      {isAdmin && (
        <Th className="w-14">
          <span className="sr-only">Actions</span>
        </Th>
      )}
    </>
  );
  return (
    <>
      <Table label="Members" head={head}>
        {members.map((member) => (
          <tr key={member.id ?? nameOf(member)}>
            <Td>
              <TwoLines under={member.name && member.email}>
                <span className="font-medium">{nameOf(member)}</span>
                {me && member.id === me.id && <span className="text-muted"> (you)</span>}
              </TwoLines>
            </Td>
            <Td>{member.role && <Badge tone={member.role === "admin" ? "accent" : "neutral"}>{member.role}</Badge>}</Td>
            {isAdmin && (
              <Td numeric>
                <Menu
                  label={`Changes to ${nameOf(member)}`}
                  trigger={<IconButton icon={Ellipsis} label={`Manage ${nameOf(member)}`} />}
                  items={changes.map((change) => ({ ...change, onSelect: () => setOpen({ ...change, member }) }))}
                />
              </Td>
            )}
          </tr>
        ))}
      </Table>
      {open && <open.Dialog member={open.member} onClose={() => setOpen(undefined)} />}
    </>
  );
}
