import { Compass } from "lucide-react";
import { Snippet } from "@/ui/code";
import { Section } from "@/ui/page";
import { EmptyState } from "@/ui/states";
import { Explorer } from "../explorer/panel";
import type { Project } from "../queries";
import { ExplorationList } from "./list";

export function Explorations({ project }: { project: Project }) {
  const empty = (
    <EmptyState
      icon={Compass}
      title="No explorations yet"
      description="Explore the app, or ask a coding agent that is connected to this console to walk it:"
    >
      <Snippet
        code={`Walk the app, and submit the questions that its users would ask with explorations_submit, for project_id ${project.id}.`}
      />
    </EmptyState>
  );
  return (
    <div className="max-w-5xl space-y-8">
      <Explorer project={project} />
      <Section
        title="Explorations"
        description="Each holds the questions that a walk through the app proposed. None reaches the evaluation until you accept it."
      >
        <ExplorationList of={{ project_id: project.id }} empty={empty} />
      </Section>
    </div>
  );
}
