import { useQuery } from "@tanstack/react-query";
import { Building2, Plus, User } from "lucide-react";
import { useState } from "react";
import { api, type Schemas } from "@/api/client";
import { useCan } from "@/api/console";
import { Badge } from "@/ui/badge";
import { Button, buttonStyle } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Dialog } from "@/ui/dialog";
import { Field, Form, Submit } from "@/ui/field";
import { Card, Section } from "@/ui/page";
import { Loaded } from "@/ui/states";
import { toast } from "@/ui/toast";
import { Account } from "./account";
import { type Installation, installationsQuery, useCheck, useCreateApp } from "./queries";
import { Setup } from "./setup";

const STATUSES = { active: "Installed", suspended: "Suspended", removed: "Removed" };
const REMEDIES = {
  suspended: "Unsuspend it on GitHub, then check again.",
  removed: "Install the App again. It comes back as a new installation, so unlink this one.",
};

export function AppSection() {
  const query = useQuery(installationsQuery);
  const [creating, setCreating] = useState(false);
  const mayManage = useCan("manage_github");
  const { configured, can_create_app, installations } = query.data ?? {};
  const look = { variant: installations?.length ? "secondary" : "primary" } as const;
  const install = configured && (
    <a href={String(api.url("/api/github_installations/install", {}))} className={buttonStyle(look)}>
      Install the GitHub App
    </a>
  );
  const create = can_create_app && (
    <Button {...look} icon={Plus} onClick={() => setCreating(true)}>
      Create GitHub App
    </Button>
  );
  return (
    <Section
      title="GitHub App"
      description="Each checkout gets a token of its own, which reads one repository for an hour and is never stored."
      action={mayManage && (install || create)}
    >
      <Loaded query={query}>{(list) => <Installations list={list} />}</Loaded>
      {creating && <CreateDialog onClose={() => setCreating(false)} />}
    </Section>
  );
}

function Installations({ list }: { list: Schemas["InstallationList"] }) {
  return (
    <>
      {!list.configured && (
        <Setup callbackUrl={list.callback_url} settings={list.missing_settings}>
          {list.can_create_app
            ? "No App is set up. Create one from here, or register it"
            : "No App is set up. Register one"}{" "}
          by hand with this callback URL:
        </Setup>
      )}
      {list.installations.map((installation) => (
        <InstallationCard key={installation.id} installation={installation} />
      ))}
      {list.configured && !list.installations.length && (
        <Card>
          <p className="px-4 py-6 text-center text-muted">
            It is not installed yet. An account's owner, or an organization's admin, installs it on GitHub.
          </p>
        </Card>
      )}
    </>
  );
}

function InstallationCard({ installation }: { installation: Installation }) {
  const { id, status, account_login: login, can_write: canWrite } = installation;
  const check = useCheck();
  const checkAgain = () =>
    check.mutate(id, {
      onSuccess: ({ installation: { status: found } }) =>
        found === "active" ? toast(`GitHub serves ${login}`) : toast(`GitHub says that it is ${found}.`, "danger"),
    });
  return (
    <Account
      login={login}
      icon={installation.account_type === "User" ? User : Building2}
      installationId={id}
      badge={<Badge tone={status === "active" ? "success" : "danger"}>{STATUSES[status]}</Badge>}
      detail={
        <>
          {canWrite ? "Reads, and opens pull requests" : "Only reads, and cannot open pull requests"} ·{" "}
          <a href={installation.html_url} target="_blank" rel="noreferrer" className="link">
            Configure on GitHub
          </a>
        </>
      }
      actions={
        <Button disabled={check.isPending} onClick={checkAgain}>
          Check again
        </Button>
      }
      removal={{
        action: "Unlink",
        description: "Its repositories can no longer be used here. The App stays installed on GitHub.",
      }}
      repositories={installation.repositories}
      blocked={status !== "active"}
    >
      {status !== "active" && (
        <Callout tone="warning" title={`This installation was ${status} on GitHub, so no sandbox starts from it`}>
          <p className="text-sm">{REMEDIES[status]}</p>
        </Callout>
      )}
    </Account>
  );
}

function CreateDialog({ onClose }: { onClose: () => void }) {
  const create = useCreateApp();
  return (
    <Dialog
      title="Create a GitHub App"
      description="GitHub registers it and sends you back. Its credentials are then shown once, for you to configure."
      onClose={onClose}
    >
      <Form onSubmit={(values) => create.mutate(String(values.get("organization")))} error={create.error}>
        <Field
          label="Organization"
          name="organization"
          pattern="\s*[A-Za-z0-9][\w\-]*\s*"
          title="Its name as in its address on GitHub"
          hint="The one that owns your repositories. Leave it blank for your own account."
        />
        <Submit disabled={create.isPending} onCancel={onClose}>
          Continue on GitHub
        </Submit>
      </Form>
    </Dialog>
  );
}
