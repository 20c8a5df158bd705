import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Bot } from "lucide-react";
import { useState } from "react";
import { agentQuery } from "@/agents/queries";
import { useCan } from "@/api/console";
import { Button } from "@/ui/button";
import { Form, FormError, SelectField } from "@/ui/field";
import { Card, Section } from "@/ui/page";
import { Loaded } from "@/ui/states";
import type { Project } from "../queries";
import { isServing, syncedAgentsQuery, useChooseTarget } from "./queries";

export function Target({ project }: { project: Project }) {
  const { agent_id, synced_agent, has_console } = project;
  const mayChoose = useCan("edit_agents") && (has_console || synced_agent || !agent_id);
  const description = synced_agent
    ? `It hands each question to ${synced_agent}, the checkout’s own agent, and gives back that one’s answer.`
    : "The App assistant answers with every tool that the sandbox serves, and with a browser on the app.";
  return (
    <Section title="The agent under evaluation" description={description}>
      <Card>
        <div className="divide-y *:p-4">
          {agent_id ? <Agent id={agent_id} /> : <p className="text-soft">Its agent was deleted.</p>}
          {mayChoose && <Choice key={synced_agent} project={project} />}
        </div>
      </Card>
    </Section>
  );
}

function Agent({ id }: { id: string }) {
  const query = useQuery(agentQuery(id));
  return (
    <div className="flex flex-wrap items-center gap-x-4 gap-y-1">
      <Loaded query={query}>
        {({ name, provider, model }) => (
          <>
            <Link to="/agents/$agentId" params={{ agentId: id }} className="link flex min-w-0 items-center gap-1.5">
              <Bot className="shrink-0" />
              <span className="truncate">{name}</span>
            </Link>
            <span className="text-sm text-muted wrap-anywhere">
              {provider} · {model}
            </span>
          </>
        )}
      </Loaded>
    </div>
  );
}

function Choice({ project }: { project: Project }) {
  const current = project.synced_agent ?? "";
  const [slug, setSlug] = useState(current);
  const [synced, choose] = [useQuery(syncedAgentsQuery(project)), useChooseTarget(project)];
  const slugs = [...new Set([...(synced.data?.map((agent) => agent.slug) ?? []), current])].filter(Boolean);
  const error = choose.error ?? synced.error;

  function hint() {
    if (slug !== current) return "The agent’s name, description and instructions will be replaced. Its scenarios stay.";
    if (!isServing(project)) return "The checkout’s own agents are listed while its sandbox serves.";
    if (synced.data?.length === 0) return "The checkout declares no agent of its own.";
    return "One of the checkout’s agents calls its model from the sandbox, so it needs a key on the Environment tab.";
  }
  return (
    <div>
      <Form onSubmit={() => choose.mutate(slug || null)}>
        <div className="flex items-end gap-2">
          <div className="max-w-xs flex-1">
            <SelectField label="Evaluate" value={slug} onChange={({ target }) => setSlug(target.value)}>
              <option value="">The App assistant</option>
              {slugs.map((each) => (
                <option key={each}>{each}</option>
              ))}
            </SelectField>
          </div>
          <Button type="submit" disabled={choose.isPending || (slug === current && !!project.agent_id)}>
            Choose
          </Button>
        </div>
        <p className="text-sm text-muted">{hint()}</p>
        {error && <FormError error={error} />}
      </Form>
    </div>
  );
}
