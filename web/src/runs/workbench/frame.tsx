import { Link } from "@tanstack/react-router";
import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/ui/badge";
import { Page } from "@/ui/page";
import type { Agent } from "./queries";

export function Frame({ agent, actions, children }: { agent?: Agent; actions?: ReactNode; children: ReactNode }) {
  const crumb = agent && (
    <>
      <Link
        to="/agents/$agentId"
        params={{ agentId: agent.id }}
        activeOptions={{ exact: true }}
        className="truncate rounded font-medium text-muted hover:text-ink max-sm:max-w-24"
      >
        {agent.name}
      </Link>
      <ChevronRight className="-mx-1 text-muted" />
    </>
  );
  const version = agent && agent.status !== "observed" && (
    <span className="flex max-sm:hidden">
      <Badge title="The version that the next run executes under">v{agent.version_number}</Badge>
    </span>
  );
  return (
    <Page title="Workbench" before={crumb} beside={version} actions={actions}>
      {children}
    </Page>
  );
}
