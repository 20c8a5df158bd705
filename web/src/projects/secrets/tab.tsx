import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useCan } from "@/api/console";
import { Card, Section } from "@/ui/page";
import { Loaded } from "@/ui/states";
import type { Project } from "../queries";
import { type Draft, newDraft } from "./drafts";
import { SecretsForm, useUnset } from "./form";
import { type Secret, secretsQuery } from "./queries";
import { SecretsTable } from "./table";

export function Environment({ project }: { project: Project }) {
  const query = useQuery(secretsQuery(project.id));
  return <Loaded query={query}>{(secrets) => <Variables project={project} secrets={secrets} />}</Loaded>;
}

function Variables({ project, secrets }: { project: Project; secrets: Secret[] }) {
  const mayManage = useCan("manage_project_secrets");
  const unset = useUnset(project, secrets);
  const [edited, setEdited] = useState<Draft[]>();
  const drafts = edited ?? unset.required;

  function replace({ name, value }: Secret) {
    const others = drafts.filter((draft) => draft.name !== name);
    setEdited([...others, newDraft({ name, value: value ?? "", secret: value === null, takesFocus: true })]);
  }

  return (
    <div className="max-w-5xl space-y-8">
      <Section
        title="Environment"
        description="What each boot hands the app. A secret is encrypted, never shown again, and masked in logs."
      >
        <Card padded={secrets.length === 0}>
          {secrets.length === 0 ? (
            <p className="text-muted">No variable is set.</p>
          ) : (
            <SecretsTable project={project} secrets={secrets} onReplace={mayManage ? replace : undefined} />
          )}
        </Card>
      </Section>
      {mayManage ? (
        <SecretsForm project={project} unset={unset} drafts={drafts} onChange={setEdited} />
      ) : (
        <p className="text-muted">
          {drafts.length > 0 && `The app still needs ${drafts.map((draft) => draft.name).join(", ")}. `}
          Changing variables needs the permission manage_project_secrets.
        </p>
      )}
    </div>
  );
}
