import { useQuery } from "@tanstack/react-query";
import { User } from "lucide-react";
import { api, type Schemas } from "@/api/client";
import { useCan } from "@/api/console";
import { Badge } from "@/ui/badge";
import { buttonStyle } from "@/ui/button";
import { Card, Section } from "@/ui/page";
import { Loaded } from "@/ui/states";
import { Account } from "./account";
import { connectionQuery } from "./queries";
import { Setup } from "./setup";

export function ConnectionSection() {
  const query = useQuery(connectionQuery);
  const mayManage = useCan("manage_github");
  return (
    <Section
      title="GitHub account"
      description="In place of an App, one person can connect by OAuth. Checkouts then use that person's token."
      action={mayManage && query.data?.configured && !query.data.connected && <Connect label="Connect GitHub" />}
    >
      <Loaded query={query}>{(reply) => <Connection {...reply} />}</Loaded>
    </Section>
  );
}

function Connect({ label }: { label: string }) {
  return (
    <a href={String(api.url("/api/github_connection/connect", {}))} className={buttonStyle()}>
      {label}
    </a>
  );
}

function Connection({ configured, callback_url, connection }: Schemas["ConnectionReply"]) {
  if (connection) {
    return (
      <Account
        login={connection.login}
        icon={User}
        badge={<Badge tone="success">Connected</Badge>}
        detail={`Scopes: ${connection.scopes.join(", ") || "none"}`}
        actions={configured && <Connect label="Connect again" />}
        removal={{
          action: "Disconnect",
          description: "Its token is deleted here, with the choice of repositories. You can revoke it on GitHub too.",
        }}
        repositories={connection.repositories}
      />
    );
  }
  return configured ? (
    <Card>
      <p className="px-4 py-6 text-center text-muted">No account is connected.</p>
    </Card>
  ) : (
    <Setup callbackUrl={callback_url} settings={["github_client_id", "github_client_secret"]}>
      No OAuth app is set up. Register one on GitHub with this callback URL:
    </Setup>
  );
}
