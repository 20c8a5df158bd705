import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { formatCount } from "@/lib/format";
import { withoutDate } from "@/traces/shorten";
import { Time } from "@/ui/time";
import type { Interaction } from "../queries";

export function Facts({ interaction }: { interaction: Interaction }) {
  const { agent, action_name, model, tokens, conversation, partial } = interaction;
  const counted = (count: number) => formatCount(count) + (partial ? "+" : "");
  return (
    <dl className="flex shrink-0 gap-x-5 overflow-x-auto border-b px-4 py-2.5">
      <Fact name="Agent">
        {agent ? (
          <Link
            to="/agents/$agentId"
            params={{ agentId: agent.id }}
            className="underline-offset-2 hover:text-accent hover:underline"
          >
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

function Fact({ name, children }: { name: string; children: ReactNode }) {
  return (
    <div className="max-w-52 shrink-0">
      <dt className="text-xs text-muted">{name}</dt>
      <dd className="truncate font-medium tabular-nums">{children}</dd>
    </div>
  );
}
