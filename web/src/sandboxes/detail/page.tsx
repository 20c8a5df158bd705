import { useQuery } from "@tanstack/react-query";
import { useNavigate, useParams } from "@tanstack/react-router";
import { RotateCw, Square } from "lucide-react";
import { useState } from "react";
import { isMissing } from "@/api/client";
import { useCan } from "@/api/console";
import { NONE } from "@/lib/format";
import { useUrlState } from "@/lib/search";
import { formatDayMinute } from "@/lib/time";
import { Button } from "@/ui/button";
import { CopyButton } from "@/ui/copy-button";
import { Crumb } from "@/ui/crumb";
import { ConfirmDialog } from "@/ui/dialog";
import { FACT_LINK, Fact } from "@/ui/fact";
import { Page } from "@/ui/page";
import { PathText } from "@/ui/path-text";
import { Loaded, NoSuch } from "@/ui/states";
import { Tabs } from "@/ui/tabs";
import { Time } from "@/ui/time";
import { Boot } from "../boot/boot";
import { SandboxBrowser } from "../browser/panel";
import { CodeSessions } from "../code/panel";
import { Publishing } from "../publishing/panel";
import { bootQuery, READY_POLL_MS, type Sandbox, sandboxName, sandboxQuery, useStopSandbox } from "../queries";
import { StartSandboxDialog } from "../start-dialog";
import { SandboxStatus } from "../status";

const CRUMB = <Crumb to="/sandboxes">Sandboxes</Crumb>;

export default function SandboxPage() {
  const { sandboxId } = useParams({ from: "/sandboxes/$sandboxId" });
  const query = useQuery({
    ...sandboxQuery(sandboxId),
    refetchInterval: ({ state }) => state.data?.status === "ready" && READY_POLL_MS,
  });
  if (query.data) return <SandboxView key={sandboxId} sandbox={query.data} />;
  return (
    <Page title="Sandbox" before={CRUMB}>
      {isMissing(query.error) ? (
        <NoSuch thing="sandbox" to="/sandboxes">
          Back to sandboxes
        </NoSuch>
      ) : (
        <Loaded query={query}>{() => null}</Loaded>
      )}
    </Page>
  );
}

function SandboxView({ sandbox }: { sandbox: Sandbox }) {
  const [search, update] = useUrlState();
  const tabs = [{ value: "boot", label: "Boot", content: <Boot sandbox={sandbox} /> }];
  if (sandbox.ready_at) {
    tabs.push(
      { value: "code", label: "Code sessions", content: <CodeSessions sandbox={sandbox} /> },
      { value: "changes", label: "Pull request", content: <Publishing sandbox={sandbox} /> },
      { value: "browser", label: "Browser", content: <SandboxBrowser sandbox={sandbox} /> },
    );
  }
  return (
    <Page
      title={sandboxName(sandbox)}
      before={CRUMB}
      beside={<SandboxStatus sandbox={sandbox} />}
      actions={<Commands sandbox={sandbox} />}
    >
      <Facts sandbox={sandbox} />
      <Tabs fill label="The sandbox" tabs={tabs} value={search.tab} onChange={(tab) => update({ tab })} />
    </Page>
  );
}

function Facts({ sandbox }: { sandbox: Sandbox }) {
  const isReady = sandbox.status === "ready";
  return (
    <dl className="flex shrink-0 flex-wrap gap-x-8 gap-y-2 px-4 pt-3 pb-1">
      <Fact name="Repository">
        <PathText text={sandbox.repository} />
      </Fact>
      <Fact name="Commit">
        <span className="font-mono text-sm">{sandbox.commit?.slice(0, 8) ?? NONE}</span>
      </Fact>
      {isReady && !sandbox.app_has_stopped && sandbox.url && (
        <Fact name="App">
          <a href={sandbox.url} target="_blank" rel="noreferrer" className={FACT_LINK}>
            {sandbox.url.replace(/^https?:\/\//, "")}
          </a>
        </Fact>
      )}
      {isReady && (
        <Fact name="MCP server">
          <span className="flex items-center">
            <span className="truncate font-mono text-sm">{sandbox.runtime_server_key}</span>
            <CopyButton text={sandbox.runtime_server_key} label="Copy the server's key" />
          </span>
        </Fact>
      )}
      <Fact name="Provider keys">{sandbox.lent_providers.join(", ") || "None"}</Fact>
      <Fact name={Date.parse(sandbox.expires_at) > Date.now() ? "Ends" : "Ended"}>
        <Time at={sandbox.expires_at} format={formatDayMinute} />
      </Fact>
    </dl>
  );
}

function Commands({ sandbox }: { sandbox: Sandbox }) {
  const [asking, setAsking] = useState<"stop" | "start">();
  const [stop, navigate] = [useStopSandbox(sandbox.id), useNavigate()];
  const isKept = useQuery(bootQuery(sandbox)).data?.boot && sandbox.status === "failed";
  const close = () => setAsking(undefined);
  if (!useCan("run_commands")) return null;
  const isOver = sandbox.status === "expired" || sandbox.status === "failed";
  return (
    <>
      {isOver && (
        <Button icon={RotateCw} onClick={() => setAsking("start")}>
          Start a new one
        </Button>
      )}
      {(!isOver || isKept) && (
        <Button icon={Square} onClick={() => setAsking("stop")}>
          Stop
        </Button>
      )}
      {asking === "stop" && (
        <ConfirmDialog
          title={`Stop ${sandboxName(sandbox)}?`}
          description="Its processes, databases and checkout go, with any change that was not published."
          action="Stop sandbox"
          state={stop}
          onConfirm={() => stop.mutate(undefined, { onSuccess: close })}
          onClose={close}
        />
      )}
      {asking === "start" && (
        <StartSandboxDialog
          repository={sandbox.repository}
          gitRef={sandbox.repository_ref}
          onStarted={({ id }) => navigate({ to: "/sandboxes/$sandboxId", params: { sandboxId: id } })}
          onClose={close}
        />
      )}
    </>
  );
}
