import { useMutation, useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useParams } from "@tanstack/react-router";
import { Copy, Eye, SearchX } from "lucide-react";
import { api, isMissing } from "@/api/client";
import { useCan } from "@/api/console";
import { Button, buttonStyle } from "@/ui/button";
import { EmptyState, Loaded } from "@/ui/states";
import { toast } from "@/ui/toast";
import { Bench } from "./bench";
import { Frame } from "./frame";
import { type Agent, agentQuery } from "./queries";

export default function WorkbenchPage() {
  const { agentId } = useParams({ from: "/agents/$agentId/run" });
  const query = useQuery(agentQuery(agentId));
  const missing = isMissing(query.error);
  const agent = missing ? undefined : query.data;
  if (agent && agent.status !== "observed") return <Bench key={agent.id} agent={agent} />;
  return (
    <Frame agent={agent}>
      {missing ? (
        <EmptyState icon={SearchX} title="There is no such agent" description="It may have been deleted.">
          <Link to="/agents" className={buttonStyle()}>
            Go to agents
          </Link>
        </EmptyState>
      ) : (
        <Loaded query={query}>{(observed) => <Observed agent={observed} />}</Loaded>
      )}
    </Frame>
  );
}

function Observed({ agent }: { agent: Agent }) {
  const navigate = useNavigate();
  const mayCopy = useCan("edit_agents");
  const copy = useMutation({
    mutationFn: () => api.post("/api/agents/{agent_id}/duplicate", { path: { agent_id: agent.id } }),
    onSuccess({ agent: { id }, left_out_tools }) {
      if (left_out_tools.length)
        toast(`The copy lacks tools that this console does not have: ${left_out_tools.join(", ")}.`);
      return navigate({ to: "/agents/$agentId/run", params: { agentId: id } });
    },
  });
  return (
    <EmptyState
      icon={Eye}
      title="An observed agent runs in its own app"
      description={`This console knows ${agent.name} from its traces alone. A copy has its model and instructions, and can be run here.`}
    >
      {mayCopy && (
        <Button variant="primary" icon={Copy} disabled={copy.isPending} onClick={() => copy.mutate()}>
          Make a runnable copy
        </Button>
      )}
      <Link to="/interactions" search={{ agent_id: agent.id }} className={buttonStyle()}>
        Read its conversations
      </Link>
    </EmptyState>
  );
}
