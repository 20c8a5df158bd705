import { useQuery } from "@tanstack/react-query";
import { useParams } from "@tanstack/react-router";
import { useUrlState } from "@/lib/search";
import { Page } from "@/ui/page";
import { Loaded } from "@/ui/states";
import { Tabs } from "@/ui/tabs";
import { AppTools } from "../app-tools/tab";
import { Evaluating } from "../evaluating/tab";
import { Explorations } from "../explorations/tab";
import { Installing } from "../installing/tab";
import { Environment } from "../secrets/tab";
import { SetupAssistant } from "../setup/panel";
import { projectQuery } from "../queries";

export default function ProjectPage() {
  const { projectId } = useParams({ from: "/projects/$projectId" });
  const query = useQuery(projectQuery(projectId));
  const [search, update] = useUrlState();
  return (
    <Page title={query.data?.name ?? "Project"}>
      <Loaded query={query}>
        {(project) => (
          <Tabs
            fill
            label="The project"
            value={search.tab}
            onChange={(tab) => update({ tab })}
            tabs={[
              { value: "boot", label: "Boot", content: <SetupAssistant project={project} /> },
              { value: "environment", label: "Environment", content: <Environment project={project} /> },
              { value: "data", label: "App data", content: <AppTools project={project} /> },
              { value: "explorations", label: "Explorations", content: <Explorations project={project} /> },
              { value: "evaluation", label: "Evaluation", content: <Evaluating project={project} /> },
              { value: "install", label: "Install", content: <Installing project={project} /> },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}
