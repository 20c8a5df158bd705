import type { ReactNode } from "react";
import type { Agent } from "@/agents/queries";
import { Badge } from "@/ui/badge";
import { Crumb } from "@/ui/crumb";
import { Page } from "@/ui/page";

type Props = { agent?: Agent; status?: ReactNode; actions?: ReactNode; children: ReactNode };

export function Frame({ agent, status, actions, children }: Props) {
  const crumb = agent && (
    <Crumb to="/agents/$agentId" params={{ agentId: agent.id }}>
      {agent.name}
    </Crumb>
  );
  const version = agent && agent.status !== "observed" && (
    <span className="flex max-sm:hidden">
      <Badge title="The version that the next run executes under">v{agent.version_number}</Badge>
    </span>
  );
  return (
    <Page
      title="Workbench"
      before={crumb}
      beside={
        <>
          {version}
          {status}
        </>
      }
      actions={actions}
    >
      {children}
    </Page>
  );
}
