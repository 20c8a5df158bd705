import { useQuery } from "@tanstack/react-query";
import { Link, useParams } from "@tanstack/react-router";
import { isMissing } from "@/api/client";
import { useUrlState } from "@/lib/search";
import { formatDayMinute } from "@/lib/time";
import { isBooting, READY_POLL_MS } from "@/sandboxes/queries";
import { Crumb } from "@/ui/crumb";
import { FACT_LINK, Fact } from "@/ui/fact";
import { Page } from "@/ui/page";
import { PathText } from "@/ui/path-text";
import { Loaded, NoSuch } from "@/ui/states";
import { Tabs } from "@/ui/tabs";
import { Time } from "@/ui/time";
import { AppTools } from "../app-tools/tab";
import { BootTab } from "../boot/tab";
import { Evaluating } from "../evaluating/tab";
import { Explorations } from "../explorations/tab";
import { Installing } from "../installing/tab";
import { type Project, projectQuery } from "../queries";
import { Environment } from "../secrets/tab";
import { agentOf, ProjectStatus, refOf } from "../status";
import { Commands } from "./commands";
import { Guide } from "./guide";

const CRUMB = <Crumb to="/projects">Projects</Crumb>;

export default function ProjectPage() {
  const { projectId } = useParams({ from: "/projects/$projectId" });
  const query = useQuery({
    ...projectQuery(projectId),
    refetchInterval({ state }) {
      const sandbox = state.data?.sandbox;
      return sandbox && !state.error && (isBooting(sandbox) || sandbox.status === "ready") ? READY_POLL_MS : false;
    },
  });
  if (query.data && !isMissing(query.error)) return <ProjectView key={projectId} project={query.data} />;
  return (
    <Page title="Project" before={CRUMB}>
      {isMissing(query.error) ? (
        <NoSuch thing="project" to="/projects">
          Back to projects
        </NoSuch>
      ) : (
        <Loaded query={query}>{() => null}</Loaded>
      )}
    </Page>
  );
}

function ProjectView({ project }: { project: Project }) {
  const [search, update] = useUrlState();
  return (
    <Page
      title={project.name}
      before={CRUMB}
      beside={<ProjectStatus project={project} />}
      actions={<Commands project={project} />}
    >
      <Facts project={project} />
      <Guide project={project} />
      <Tabs
        fill
        label="The project"
        value={search.tab}
        onChange={(tab) => update({ tab })}
        tabs={[
          { value: "boot", label: "Boot", content: <BootTab project={project} /> },
          { value: "environment", label: "Environment", content: <Environment project={project} /> },
          { value: "data", label: "App data", content: <AppTools project={project} /> },
          { value: "explorations", label: "Explorations", content: <Explorations project={project} /> },
          { value: "evaluation", label: "Evaluation", content: <Evaluating project={project} /> },
          { value: "install", label: "Install", content: <Installing project={project} /> },
        ]}
      />
    </Page>
  );
}

function Facts({ project }: { project: Project }) {
  const { sandbox, agent_id: agentId } = project;
  const serving = sandbox?.status === "ready" ? sandbox : undefined;
  return (
    <dl className="flex shrink-0 gap-x-8 overflow-x-auto px-4 pt-3 pb-1 *:shrink-0">
      <Fact name="Repository">
        <PathText text={project.repository} />
      </Fact>
      <Fact name="Ref" title={refOf(project)}>
        {refOf(project)}
      </Fact>
      {agentId && (
        <Fact name="Evaluates">
          <Link to="/agents/$agentId" params={{ agentId }} className={FACT_LINK}>
            {agentOf(project)}
          </Link>
        </Fact>
      )}
      {serving?.url && !serving.app_has_stopped && (
        <Fact name="App">
          <a href={new URL(project.start_url, serving.url).href} target="_blank" rel="noreferrer" className={FACT_LINK}>
            {serving.url.replace(/^https?:\/\//, "")}
          </a>
        </Fact>
      )}
      {serving && (
        <Fact name="Sandbox">
          <Link to="/sandboxes/$sandboxId" params={{ sandboxId: serving.id }} className={FACT_LINK}>
            Until <Time at={serving.expires_at} format={formatDayMinute} />
          </Link>
        </Fact>
      )}
    </dl>
  );
}
