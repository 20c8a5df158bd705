import { Link } from "@tanstack/react-router";
import type { Schemas } from "@/api/client";
import { formatCount, formatDuration, formatEstimate } from "@/lib/format";
import { SandboxLink } from "@/sandboxes/against";
import { FACT_LINK, Fact } from "@/ui/fact";
import { Time } from "@/ui/time";

export function RunFacts({ page: { run, agent } }: { page: Schemas["RunPage"] }) {
  const agentPage = { to: "/agents/$agentId", params: { agentId: agent.id } } as const;
  const actor = run.actor?.name ?? run.actor?.id;
  return (
    <dl className="flex shrink-0 flex-wrap gap-x-5 gap-y-2 border-b px-4 py-2.5">
      <Fact name="Began">
        <Time at={run.created_at} />
      </Fact>
      <Fact name="Duration" title="Less the waits for a person">
        {formatDuration(run.duration_ms)}
      </Fact>
      <Fact name="Tokens" title={`${formatCount(run.input_tokens)} in, ${formatCount(run.output_tokens)} out`}>
        {formatCount(run.total_tokens)}
      </Fact>
      <Fact name="Cost" title="The trace shows the working">
        {formatEstimate(run.cost)}
      </Fact>
      <Fact name="Agent">
        <Link {...agentPage} className={FACT_LINK}>
          {agent.name}
        </Link>
      </Fact>
      <Fact name="Version">
        <Link {...agentPage} search={{ tab: "versions" }} className={FACT_LINK}>
          v{run.agent_version}
        </Link>
      </Fact>
      {run.sandbox_id && (
        <Fact name="Against">
          <SandboxLink id={run.sandbox_id} className={FACT_LINK} />
        </Fact>
      )}
      <Fact name="Action">{run.action_name}</Fact>
      <Fact name="Model" title={`${run.provider}: ${run.model}`}>
        {run.model}
      </Fact>
      <Fact name="Instructions" title={`Runs with this name had the same instructions (${run.instructions_digest})`}>
        {run.instructions_codename}
      </Fact>
      {actor && <Fact name="Acts for">{actor}</Fact>}
    </dl>
  );
}
