import { Link } from "@tanstack/react-router";
import { formatCount } from "@/lib/format";
import { withoutDate } from "@/traces/shorten";
import { FACT_LINK, Fact } from "@/ui/fact";
import { Time } from "@/ui/time";
import type { Interaction } from "../queries";

export function Facts({ interaction }: { interaction: Interaction }) {
  const { agent, action_name, model, tokens, conversation, partial } = interaction;
  const counted = (count: number) => formatCount(count) + (partial ? "+" : "");
  return (
    <dl className="flex shrink-0 gap-x-5 overflow-x-auto border-b px-4 py-2.5">
      <Fact name="Agent">
        {agent ? (
          <Link to="/agents/$agentId" params={{ agentId: agent.id }} className={FACT_LINK}>
            {interaction.agent_name}
          </Link>
        ) : (
          interaction.agent_name
        )}
      </Fact>
      {action_name && <Fact name="Action">{action_name}</Fact>}
      {model && <Fact name="Model">{withoutDate(model)}</Fact>}
      <Fact name="Messages">{counted(interaction.message_count)}</Fact>
      <Fact name="Generations">{counted(interaction.generation_count)}</Fact>
      <Fact name="Tokens in">{counted(tokens.input)}</Fact>
      <Fact name="Tokens out">{counted(tokens.output)}</Fact>
      <Fact name={partial ? "Counted from" : "Began"}>
        <Time at={interaction.created_at} />
      </Fact>
      <Fact name="Last active">
        <Time at={interaction.last_activity_at} />
      </Fact>
      {conversation && <Fact name="Conversation">{conversation}</Fact>}
    </dl>
  );
}
