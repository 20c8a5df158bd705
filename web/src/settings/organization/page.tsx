import { useQuery } from "@tanstack/react-query";
import { Plus, Users } from "lucide-react";
import { useState } from "react";
import { useCan, useConsole } from "@/api/console";
import { Button, buttonStyle } from "@/ui/button";
import { Snippet } from "@/ui/code";
import { Card, Column, Page, Section } from "@/ui/page";
import { EmptyState, Loaded } from "@/ui/states";
import { Invitations, InviteDialog } from "./invitations";
import { MemberTable } from "./members";
import { membersQuery } from "./queries";

export default function OrganizationPage() {
  const { has_members, mode } = useConsole();
  const isShared = has_members && mode === "shared";
  const isAdmin = useCan("manage_settings") && isShared;
  const query = useQuery(membersQuery);
  const [isInviting, setInviting] = useState(false);
  const inviteUrl = query.data?.invite_url;
  const invite = isAdmin ? (
    <Button variant="primary" icon={Plus} onClick={() => setInviting(true)}>
      Invite member
    </Button>
  ) : (
    inviteUrl && (
      <a href={inviteUrl} className={buttonStyle({ variant: "primary" })}>
        <Plus />
        Invite member
      </a>
    )
  );
  const who = has_members
    ? `The people who can sign in to this console.${isAdmin || !isShared ? "" : " Only an admin can invite or change them."}`
    : "The app that this console is mounted in decides who signs in, and what they may do.";

  return (
    <Page title="Organization">
      <Column>
        <Section title="Members" description={who} action={invite}>
          <Card>
            <Loaded query={query}>
              {({ members }) => (members.length ? <MemberTable members={members} isAdmin={isAdmin} /> : <Nobody />)}
            </Loaded>
          </Card>
        </Section>
        {isShared && <Invitations isAdmin={isAdmin} />}
      </Column>
      {isInviting && <InviteDialog onClose={() => setInviting(false)} />}
    </Page>
  );
}

function Nobody() {
  return useConsole().has_members ? (
    <EmptyState
      icon={Users}
      title="Nobody signs in yet"
      description="To share this console, make its first admin. From then on people sign in, and programs need an API key, also to send traces."
    >
      <Snippet code="pilothouse users create you@example.com --role admin" />
    </EmptyState>
  ) : (
    <EmptyState icon={Users} title="No members to show" description="The app can list its own here.">
      <Snippet code="Pilothouse(..., members_resolver=members_of_tenant)" />
    </EmptyState>
  );
}
