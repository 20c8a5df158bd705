import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Bot, Lock } from "lucide-react";
import { agentNamesQuery } from "@/agents/names";
import { useCan } from "@/api/console";
import { useUrlState } from "@/lib/search";
import { buttonStyle } from "@/ui/button";
import { Page } from "@/ui/page";
import { EmptyState, Loaded } from "@/ui/states";
import { Crumbs } from "../suite/frame";
import { NewEvaluationForm } from "./form";

export default function NewEvaluationPage() {
  const [search, update] = useUrlState();
  const query = useQuery(agentNamesQuery);
  return (
    <Page title="New evaluation" before={<Crumbs />}>
      {useCan("edit_evaluations") ? (
        <Loaded query={query}>
          {(all) => {
            const agents = all.filter(({ id, status }) => status !== "archived" || id === search.agent);
            const agent =
              agents.find(({ id }) => id === search.agent) ??
              agents.find(({ status }) => status !== "observed") ??
              agents[0];
            if (!agent) return <NoAgent />;
            const choose = (id: string) => update({ agent: id }, { replace: true });
            return <NewEvaluationForm agents={agents} agentId={agent.id} onAgent={choose} />;
          }}
        </Loaded>
      ) : (
        <EmptyState
          icon={Lock}
          title="You may not create evaluations"
          description="Ask whoever runs this console for the edit_evaluations permission."
        />
      )}
    </Page>
  );
}

function NoAgent() {
  return (
    <EmptyState
      icon={Bot}
      title="There is no agent to evaluate yet"
      description="Build one here, or send a trace from one that runs elsewhere."
    >
      <Link to="/agents/new" className={buttonStyle({ variant: "primary" })}>
        Build an agent
      </Link>
      <Link to="/traces" className={buttonStyle()}>
        Send a trace
      </Link>
    </EmptyState>
  );
}
