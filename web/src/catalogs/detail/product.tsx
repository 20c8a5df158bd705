import { Link } from "@tanstack/react-router";
import { Bot, TriangleAlert } from "lucide-react";
import { Badge } from "@/ui/badge";
import { Card, Section } from "@/ui/page";
import type { Catalog, Product } from "../queries";
import { SetRow } from "./set";

export function ProductSection({ catalog, product }: { catalog: Catalog; product: Product }) {
  return (
    <div className="wrap-anywhere">
      <Section title={product.name} description={product.description} action={<OwnAgent product={product} />}>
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
