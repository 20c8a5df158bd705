import { useIsMutating, useQuery } from "@tanstack/react-query";
import { useParams } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { isMissing } from "@/api/client";
import { TargetTab } from "@/evaluations/target/tab";
import { MOD_KEY, useHotkeys } from "@/lib/hotkeys";
import { useUrlState } from "@/lib/search";
import { Button } from "@/ui/button";
import { Page } from "@/ui/page";
import { Loaded, NoSuch } from "@/ui/states";
import { type Tab, Tabs } from "@/ui/tabs";
import { useDraft } from "../edit/draft";
import { labelOf } from "../edit/form";
import { LeaveGuard, SaveBar } from "../edit/unsaved";
import { AgentBadges, AgentsCrumb } from "../identity";
import { type Agent, agentQuery, DELETING } from "../queries";
import { AgentCommands } from "./commands";
import { InstructionsTab, ModelTab, ToolsTab } from "./configuration";
import { EvaluationsTab } from "./evaluations";
import { ExportTab } from "./export";
import { Overview } from "./overview";
import { RunsTab } from "./runs";
import { VersionsTab } from "./versions/versions";

export default function AgentPage() {
  const { agentId } = useParams({ from: "/agents/$agentId" });
  // The event about a deletion can outrun its reply, and would have this page ask for what it has just deleted.
  const deleting = useIsMutating({ mutationKey: DELETING }) > 0;
  const query = useQuery({ ...agentQuery(agentId), enabled: !deleting });
  const missing = isMissing(query.error);
  if (query.data && !missing) return <Workspace key={agentId} agent={query.data} deleting={deleting} />;
  return (
    <Page title="Agent" before={<AgentsCrumb />}>
      {missing ? (
        <NoSuch thing="agent" to="/agents">
          Back to agents
        </NoSuch>
      ) : (
        <Loaded query={query}>{() => null}</Loaded>
      )}
    </Page>
  );
}

const narrow = (content: ReactNode) => <div className="mx-auto max-w-208 space-y-8 py-2 sm:py-4 ">{content}</div>;

function Workspace({ agent, deleting }: { agent: Agent; deleting: boolean }) {
  const [search, update] = useUrlState();
  const { editor, changed, save, discard, overtaken, error, saving } = useDraft(agent);
  const unsaved = changed.length > 0;
  useHotkeys({ "mod+s": () => void save() });

  const parts = { agent, editor };
  const tabs: Tab[] = [
    { value: "overview", label: "Overview", content: deleting ? null : <Overview agent={agent} /> },
    { value: "instructions", label: "Instructions", content: narrow(<InstructionsTab {...parts} />) },
    { value: "model", label: "Model", content: narrow(<ModelTab {...parts} />) },
    { value: "tools", label: "Tools", content: deleting ? null : narrow(<ToolsTab {...parts} />) },
    {
      value: "versions",
      label: "Versions",
      count: agent.version_count,
      content: narrow(<VersionsTab agent={agent} unsaved={unsaved} />),
    },
    { value: "runs", label: "Runs", content: <RunsTab agent={agent} /> },
    { value: "evaluations", label: "Evaluations", content: deleting ? null : <EvaluationsTab agent={agent} /> },
    { value: "target", label: "Target", content: deleting ? null : narrow(<TargetTab agent={agent} />) },
    { value: "export", label: "Export", content: narrow(<ExportTab agent={agent} />) },
  ];

  return (
    <Page
      title={agent.name}
      before={<AgentsCrumb />}
      beside={<AgentBadges {...agent} />}
      actions={<AgentCommands agent={agent} />}
    >
      <Tabs
        fill
        label="Agent"
        tabs={tabs.filter((tab) => tab.value !== "target" || agent.status === "observed")}
        value={search.tab}
        onChange={(tab) => update({ tab })}
      />
      {unsaved && (
        <SaveBar note={`Not saved yet: ${changed.map(labelOf).join(", ")}`} error={error}>
          <Button onClick={discard}>Discard</Button>
          {overtaken ? (
            <Button variant="danger" disabled={saving} onClick={() => save(true)}>
              Save over theirs
            </Button>
          ) : (
            <Button variant="primary" title={`${MOD_KEY}+S`} disabled={saving} onClick={() => save()}>
              Save changes
            </Button>
          )}
        </SaveBar>
      )}
      <LeaveGuard when={unsaved} save={save} />
    </Page>
  );
}
