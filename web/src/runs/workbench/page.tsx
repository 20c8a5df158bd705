import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useParams } from "@tanstack/react-router";
import { CopyPlus, Eye } from "lucide-react";
import { leftOut } from "@/agents/left-out";
import { type Agent, agentQuery, useDuplicateAgent } from "@/agents/queries";
import { isMissing } from "@/api/client";
import { useCan } from "@/api/console";
import { Button, buttonStyle } from "@/ui/button";
import { EmptyState, Loaded, NoSuch } from "@/ui/states";
import { toast } from "@/ui/toast";
import { Bench } from "./bench";
import { Frame } from "./frame";

export default function WorkbenchPage() {
  const { agentId } = useParams({ from: "/agents/$agentId/run" });
  const query = useQuery(agentQuery(agentId));
  const missing = isMissing(query.error);
  const agent = missing ? undefined : query.data;
  if (agent && agent.status !== "observed") return <Bench key={agent.id} agent={agent} />;
  return (
    <Frame agent={agent}>
      {missing ? (
        <NoSuch thing="agent" to="/agents">
          Back to agents
        </NoSuch>
      ) : (
        <Loaded query={query}>{(observed) => <Observed agent={observed} />}</Loaded>
      )}
    </Frame>
  );
}

function Observed({ agent }: { agent: Agent }) {
  const navigate = useNavigate();
  const mayCopy = useCan("edit_agents");
  const duplication = useDuplicateAgent(agent.id);
  const copy = () =>
    duplication.mutate(undefined, {
      onSuccess({ agent: { id, name }, left_out_tools }) {
        toast(`Made ${name}.${leftOut(left_out_tools)}`);
        void navigate({ to: "/agents/$agentId/run", params: { agentId: id } });
      },
    });
  return (
    <EmptyState
      icon={Eye}
      title="An observed agent runs in its own app"
      description={`This console knows ${agent.name} from its traces alone. A copy has its model and instructions, and can be run here.`}
    >
      {mayCopy && (
        <Button variant="primary" icon={CopyPlus} disabled={duplication.isPending} onClick={copy}>
          Make a runnable copy
        </Button>
      )}
      <Link to="/interactions" search={{ agent_id: agent.id }} className={buttonStyle()}>
        Read its conversations
      </Link>
    </EmptyState>
  );
}
