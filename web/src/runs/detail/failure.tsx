import { Link, linkOptions } from "@tanstack/react-router";
import { ArrowRight } from "lucide-react";
import type { ReactNode } from "react";
import { buttonStyle } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { ServerMessage } from "@/ui/server-message";
import type { Run } from "./queries";

/** The page on which the cause of a failure is changed. */
function remedyFor({ error_code, agent_id }: Run) {
  const agent = (tab: string) =>
    linkOptions({ to: "/agents/$agentId", params: { agentId: agent_id }, search: { tab } });
  switch (error_code) {
    case "missing_credentials":
      return { label: "Add a provider key", link: linkOptions({ to: "/settings/providers" }) };
    case "invalid_credentials":
    case "no_credit":
    case "wrong_address":
    case "unreachable":
    case "bad_reply":
      return { label: "Check the provider", link: linkOptions({ to: "/settings/providers" }) };
    case "unknown_model":
    case "request_rejected":
    case "context_too_long":
    case "max_tokens":
      return { label: "Change the model’s settings", link: agent("model") };
    case "tool_clash":
      return { label: "Change the agent’s tools", link: agent("tools") };
    case "mcp_unavailable":
      return { label: "Check the MCP services", link: linkOptions({ to: "/mcp-services" }) };
    case "turn_limit":
    case "time_limit":
    case "cost_limit":
      return { label: "Change the limits", link: agent("model") };
    default:
      return null;
  }
}

export function Failure({ run, children }: { run: Run; children?: ReactNode }) {
  const remedy = remedyFor(run);
  return (
    <Callout tone="danger" title="The run failed">
      <p>
        <ServerMessage text={run.error ?? ""} />
      </p>
      <div className="flex flex-wrap gap-2 pt-0.5 empty:hidden">
        {remedy && (
          <Link {...remedy.link} className={buttonStyle()}>
            {remedy.label}
            <ArrowRight />
          </Link>
        )}
        {children}
      </div>
    </Callout>
  );
}
