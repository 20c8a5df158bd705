import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { FolderGit2, Plus } from "lucide-react";
import { useCan } from "@/api/console";
import { useStepping } from "@/lib/hotkeys";
import { formatDayMinute } from "@/lib/time";
import { buttonStyle } from "@/ui/button";
import { Snippet } from "@/ui/code";
import { LinkedRow } from "@/ui/linked-row";
import { Page } from "@/ui/page";
import { PathText } from "@/ui/path-text";
import { EmptyState, Loaded } from "@/ui/states";
import { Table, Td, Th, TwoLines } from "@/ui/table";
import { Time } from "@/ui/time";
import { type Project, projectsQuery } from "../queries";
import { agentOf, ProjectStatus, refOf } from "../status";

export default function ProjectsPage() {
  const query = useQuery(projectsQuery);
  const create = useCan("edit_evaluations") && (
    <Link to="/projects/new" className={buttonStyle({ variant: "primary" })}>
      <Plus /> New project
    </Link>
  );
  return (
    <Page title="Projects" actions={create}>
      <div className="relative flex min-h-0 flex-1 flex-col overflow-y-auto">
        <Loaded query={query}>
          {(projects) => (projects.length ? <Projects projects={projects} /> : <NoneYet />)}
        </Loaded>
      </div>
    </Page>
  );
}

function NoneYet() {
  return (
    <EmptyState
      icon={FolderGit2}
      title="From a repository to an evaluated agent"
      description="Pick a FastAPI, Django or Flask app. Pilothouse boots it, gives an assistant the models that you choose, walks the app for questions to test, and offers the set-up back as a pull request."
    >
      <Link to="/projects/new" className={buttonStyle({ variant: "primary" })}>
        Pick a repository
      </Link>
      <Snippet code="pilothouse projects create ." label="Copy the command" />
    </EmptyState>
  );
}

const pageOf = ({ id }: Project) => ({ to: "/projects/$projectId", params: { projectId: id } }) as const;

function Projects({ projects }: { projects: Project[] }) {
  const list = useStepping<HTMLDivElement>("td a");
  const navigate = useNavigate();
  const head = (
    <>
      <Th>Project</Th>
      <Th className="w-36">Status</Th>
      <Th from="md" className="w-44">
        Evaluates
      </Th>
      <Th from="lg" className="w-44">
        Ref
      </Th>
      <Th from="sm" className="w-36">
        Created
      </Th>
    </>
  );
  return (
    <div ref={list} className="border-b">
      <Table label="Projects" head={head}>
        {projects.map((project) => (
          <LinkedRow key={project.id} onOpen={() => navigate(pageOf(project))}>
            <Td>
              <TwoLines under={<PathText text={project.repository} />}>
                <Link {...pageOf(project)} className="font-medium outline-none">
                  {project.name}
                </Link>
              </TwoLines>
            </Td>
            <Td>
              <ProjectStatus project={project} />
            </Td>
            <Td from="md">
              <div className="truncate">{agentOf(project)}</div>
            </Td>
            <Td from="lg">
              <div className="truncate text-muted">{refOf(project)}</div>
            </Td>
            <Td from="sm">
              <Time at={project.created_at} format={formatDayMinute} />
            </Td>
          </LinkedRow>
        ))}
      </Table>
    </div>
  );
}
