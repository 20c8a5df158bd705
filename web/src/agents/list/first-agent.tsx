import { Link } from "@tanstack/react-router";
import { Bot } from "lucide-react";
import { CONNECT } from "@/traces/connect/link";
import { buttonStyle } from "@/ui/button";
import { Snippet } from "@/ui/code";
import { EmptyState } from "@/ui/states";

const DECLARATION = `console.add_agent(
    "Support",
    model="openai:gpt-4o-mini",
    instructions="Answer questions about orders.",
)`;

export function FirstAgent({ mayEdit }: { mayEdit: boolean }) {
  return (
    <EmptyState
      icon={Bot}
      title="No agents yet"
      description="An agent is a model with instructions and tools. Build one here, then talk to it as its users would."
    >
      {mayEdit && (
        <Link to="/agents/new" className={buttonStyle({ variant: "primary" })}>
          Build your first agent
        </Link>
      )}
      <p className="mt-4 w-full text-muted">Or declare one on the console that your app mounts:</p>
      <Snippet code={DECLARATION} />
      <p className="mt-2 w-full text-muted">
        Agents that already run elsewhere appear here as soon as they{" "}
        <Link {...CONNECT} className="link">
          send a trace
        </Link>
        .
      </p>
    </EmptyState>
  );
}
