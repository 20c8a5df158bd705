import { useQuery } from "@tanstack/react-query";
import { agentNamesQuery } from "@/agents/names";
import { useUrlState } from "@/lib/search";
import { Select } from "@/ui/field";
import { Page } from "@/ui/page";
import { EvaluationBoard } from "./board";
import { NewEvaluationLink } from "./first-evaluation";

export default function EvaluationsPage() {
  const [{ agent }, update] = useUrlState();
  const agents = useQuery(agentNamesQuery).data ?? [];
  const actions = (
    <>
      {(agents.length > 1 || agent) && (
        <Select
          label="Agent"
          value={agent ?? ""}
          onChange={(event) => update({ agent: event.target.value || undefined })}
        >
          <option value="">All agents</option>
          {agent && !agents.some(({ id }) => id === agent) && <option value={agent}>Unknown agent</option>}
          {agents.map(({ id, label }) => (
            <option key={id} value={id}>
              {label}
            </option>
          ))}
        </Select>
      )}
      <NewEvaluationLink agentId={agent} variant="primary" />
    </>
  );
  return (
    <Page title="Evaluations" actions={actions}>
      <div className="relative flex min-h-0 flex-1 flex-col overflow-y-auto p-4">
        <EvaluationBoard agentId={agent} />
      </div>
    </Page>
  );
}
