import { Link } from "@tanstack/react-router";
import { Bot, FolderGit2, TriangleAlert } from "lucide-react";
import { Badge } from "@/ui/badge";
import { Card, Section } from "@/ui/page";
import type { Catalog, Product } from "../queries";
import { SetRow } from "./set";

export function ProductSection({ catalog, product }: { catalog: Catalog; product: Product }) {
  return (
    <div className="wrap-anywhere">
      <Section title={product.name} description={product.description} action={<Target product={product} />}>
        <Card>
          <ul className="divide-y">
            {product.sets.map((set) => (
              <SetRow key={set.id} catalog={catalog} product={product} set={set} />
            ))}
            {!product.sets.length && <li className="p-4 text-muted">It has no sets yet.</li>}
          </ul>
        </Card>
      </Section>
    </div>
  );
}

function Target({ product }: { product: Product }) {
  const { project_id: projectId, project_name, project, repository, agent_name } = product;
  const lost = project ?? (agent_name ? null : repository);
  return (
    <div className="flex flex-wrap items-center gap-3">
      {(agent_name || !(projectId || lost)) && <OwnAgent product={product} />}
      {projectId ? (
        <Link to="/projects/$projectId" params={{ projectId }} className="link flex items-center gap-1.5">
          <FolderGit2 />
          {project_name}
        </Link>
      ) : (
        lost && (
          <Badge
            tone="warning"
            icon={TriangleAlert}
            title="Set its project to an id, or to a name that only one project has"
          >
            Project not found: {lost}
          </Badge>
        )
      )}
    </div>
  );
}

function OwnAgent({ product: { agent, agent_name } }: { product: Product }) {
  if (!agent) {
    return (
      <Badge tone="warning" icon={TriangleAlert} title="Set its agent to a slug, or to a name that only one agent has">
        {agent_name ? `Agent not found: ${agent_name}` : "It names no agent"}
      </Badge>
    );
  }
  return (
    <Link to="/agents/$agentId" params={{ agentId: agent.id }} className="link flex items-center gap-1.5">
      <Bot />
      {agent.name}
    </Link>
  );
}
