import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import { buttonStyle } from "@/ui/button";
import { PaneHeader } from "@/ui/page";
import { ActivityFeed } from "../detail/activity";
import { traceLink } from "../detail/footer";
import type { RunDetail } from "../detail/queries";
import { RunBadge } from "../detail/status";
import { ConversationList } from "./conversations";

type Props = { agentId: string; conversationId: string | undefined; run: RunDetail | undefined; low?: boolean };

/** On a wide screen: what the followed run is doing, and the other conversations. `low` lays it under a browser. */
export function Rail({ agentId, conversationId, run, low }: Props) {
  return (
    <div
      className={clsx(
        "grid",
        low
          ? "min-h-0 flex-1 grid-cols-2 grid-rows-1 divide-x max-lg:hidden"
          : "w-76 shrink-0 grid-cols-1 grid-rows-2 divide-y border-l max-xl:hidden",
      )}
    >
      <section aria-label="Activity" className="flex flex-col">
        <PaneHeader title="Activity">
          {run && (
            <>
              <RunBadge run={run} />
              <Link {...traceLink(run)} className={`${buttonStyle({ variant: "ghost", size: "sm" })} ml-auto`}>
                Trace
              </Link>
            </>
          )}
        </PaneHeader>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
        <div tabIndex={0} className="flex min-h-0 flex-1 flex-col-reverse overflow-y-auto px-4 py-3">
          <div className="grow">
            {run ? (
              <ActivityFeed run={run} />
            ) : (
              <p className="text-sm text-muted">Model and tool calls show here as they happen.</p>
            )}
          </div>
        </div>
      </section>
      <div className="flex flex-col">
        <PaneHeader title="Conversations" />
        <div className="min-h-0 flex-1 overflow-y-auto">
          <ConversationList agentId={agentId} current={conversationId} />
        </div>
      </div>
    </div>
  );
}
