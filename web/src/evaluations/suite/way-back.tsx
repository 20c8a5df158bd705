import { Link } from "@tanstack/react-router";
import { ArrowLeft, X } from "lucide-react";
import type { Schemas } from "@/api/client";
import { detour } from "@/shell/detour";
import { buttonStyle, IconButton } from "@/ui/button";
import { ServerMessage } from "@/ui/server-message";
import type { Evaluation } from "../queries";
import type { Run } from "./queries";

type Props = { evaluation: Evaluation; run: Run; item: Schemas["FixItem"] };

/** Keeps a run and its advice in view on the pages where the fix is made. */
export function WayBack({ evaluation, run, item: { server, quote, recommendation } }: Props) {
  const { agent } = evaluation;
  return (
    <aside
      aria-label="The fix in hand"
      className="flex shrink-0 items-center gap-x-3 border-b bg-sunken py-1.5 pr-2 pl-4 text-sm text-soft max-sm:flex-wrap"
    >
      <Link
        to="/evaluations/$evaluationId"
        params={{ evaluationId: evaluation.id }}
        search={{ run: run.id }}
        className={`${buttonStyle({ size: "sm" })} mr-auto max-w-64`}
      >
        <ArrowLeft />
        <span className="truncate">
          Back to run #{run.number} of {evaluation.name}
        </span>
      </Link>
      <p className="line-clamp-2 min-w-0 flex-1 wrap-anywhere max-sm:order-last max-sm:basis-full max-sm:pt-1">
        {server && server.status !== "enabled" ? (
          <>
            Set up {server.name} in MCP Services, then{" "}
            <Link to="/agents/$agentId" params={{ agentId: agent.id }} search={{ tab: "tools" }} className="link">
              turn it on for {agent.name}
            </Link>
            .
          </>
        ) : (
          (quote ?? <ServerMessage text={recommendation} />)
        )}
      </p>
      <IconButton size="sm" icon={X} label="Dismiss" onClick={() => detour.set(null)} />
    </aside>
  );
}
