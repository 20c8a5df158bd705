import { useQuery } from "@tanstack/react-query";
import { Link, useParams } from "@tanstack/react-router";
import clsx from "clsx";
import { ListTree, MessagesSquare, Play } from "lucide-react";
import { useEffect, useRef } from "react";
import { isMissing, type Schemas } from "@/api/client";
import { useCan } from "@/api/console";
import { ReplayButton } from "@/sessions/replay-link";
import { buttonStyle } from "@/ui/button";
import { ShortId } from "@/ui/copy-button";
import { Crumb } from "@/ui/crumb";
import { Page, PaneHeader } from "@/ui/page";
import { Loaded, NoSuch } from "@/ui/states";
import { BrowserPane, isBrowsing } from "../browser/pane";
import { Speaker, Typed } from "../conversation/speaker";
import { Transcript } from "../conversation/transcript";
import { ActivityFeed } from "./activity";
import { CancelRun } from "./cancel";
import { RunFacts } from "./facts";
import { Failure } from "./failure";
import { traceLink } from "./footer";
import { RunProgress } from "./progress";
import { isInFlight, runQuery } from "./queries";
import { RunBadge } from "./status";

type Props = { page: Schemas["RunPage"] };

export default function RunPage() {
  const { runId } = useParams({ from: "/runs/$runId" });
  const query = useQuery(runQuery(runId));
  const missing = isMissing(query.error);
  const page = missing ? undefined : query.data;
  return (
    <Page
      title="Run"
      before={page && <AgentCrumb page={page} />}
      beside={
        page && (
          <>
            <RunBadge run={page.run} />
            <span className="max-sm:hidden">
              <ShortId thing="run" id={runId} />
            </span>
          </>
        )
      }
      actions={page && <Actions page={page} />}
    >
      {missing ? (
        <NoSuch thing="run" why="Its agent may have been deleted." to="/interactions">
          Back to interactions
        </NoSuch>
      ) : (
        <Loaded query={query}>{(loaded) => <Body page={loaded} />}</Loaded>
      )}
    </Page>
  );
}

function AgentCrumb({ page: { agent } }: Props) {
  return (
    <Crumb to="/agents/$agentId" params={{ agentId: agent.id }} search={{ tab: "runs" }}>
      {agent.name}
    </Crumb>
  );
}

function Actions({ page: { run, agent } }: Props) {
  const mayRun = useCan("run_agents");
  return (
    <>
      {mayRun && isInFlight(run.status) && <CancelRun runId={run.id} />}
      <ReplayButton kind="run" id={run.id} />
      <Link {...traceLink(run)} className={buttonStyle()}>
        <ListTree />
        Trace
      </Link>
      <Link to="/interactions/$interactionId" params={{ interactionId: run.context_id }} className={buttonStyle()}>
        <MessagesSquare />
        Interaction
      </Link>
      <Link to="/agents/$agentId/run" params={{ agentId: agent.id }} search={{ run: run.id }} className={buttonStyle()}>
        <Play />
        Open in workbench
      </Link>
    </>
  );
}

function Body({ page }: Props) {
  const { run, messages } = page;
  const { instructions } = run.output_metadata;
  const messagesPane = useRef<HTMLElement>(null);
  // A notice links here, and what it asks for stands at the end of the messages.
  useEffect(() => {
    messagesPane.current?.querySelector("[data-waiting]")?.scrollIntoView({ block: "nearest" });
  }, []);
  return (
    <div className="flex min-h-0 flex-1 flex-col max-lg:overflow-y-auto">
      <RunFacts page={page} />
      <div
        className={clsx(
          "grid grid-cols-1 lg:min-h-0 lg:flex-1 lg:grid-rows-[auto_minmax(0,1fr)]",
          isBrowsing(run) ? "lg:grid-cols-[minmax(0,1fr)_minmax(0,2fr)]" : "lg:grid-cols-[minmax(0,1fr)_22rem]",
        )}
      >
        {isBrowsing(run) && (
          <div className="lg:col-start-2">
            <BrowserPane run={run} />
          </div>
        )}
        <section
          ref={messagesPane}
          aria-label="Messages"
          className="flex min-h-0 flex-col lg:row-span-2 lg:row-start-1 lg:border-r"
        >
          <PaneHeader title="Messages" />
          <div className="relative min-h-0 flex-1 px-4 pb-6 lg:overflow-y-auto">
            <div className="mx-auto max-w-3xl">
              {instructions && (
                <Speaker as="system">
                  <Typed by="system" text={instructions} />
                </Speaker>
              )}
              <Transcript messages={messages} runs={new Map([[run.id, run]])} />
              <RunProgress page={page} />
              {run.status === "failed" && (
                <div className="pt-3 pl-7.5">
                  <Failure run={run} />
                </div>
              )}
            </div>
          </div>
        </section>
        <section aria-label="Activity" className="flex min-h-0 flex-col max-lg:border-t lg:col-start-2 lg:row-start-2">
          <PaneHeader title="Activity" />
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
          <div tabIndex={0} className="min-h-0 flex-1 p-4 lg:overflow-y-auto">
            <ActivityFeed run={run} />
          </div>
        </section>
      </div>
    </div>
  );
}
