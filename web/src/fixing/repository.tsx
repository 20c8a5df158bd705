import { useQuery } from "@tanstack/react-query";
import { Link as RouterLink } from "@tanstack/react-router";
import { useState } from "react";
import type { Schemas } from "@/api/client";
import { useCan } from "@/api/console";
import { sandboxName } from "@/sandboxes/queries";
import { RepositoryField } from "@/settings/integrations/repository-field";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { FACT_LINK, Fact } from "@/ui/fact";
import { Field, Form, Submit } from "@/ui/field";
import { linkQuery, useLink } from "./queries";

type Link = Schemas["Link"];

export function RepositoryFact({ evaluationId }: { evaluationId: string }) {
  const link = useQuery(linkQuery(evaluationId)).data;
  const [isEditing, setEditing] = useState(false);
  const mayEdit = useCan("edit_evaluations");
  if (link === undefined || !(link || mayEdit)) return null;
  if (link?.project_id) {
    return (
      <Fact name="Project" title={link.repository}>
        <RouterLink
          to="/projects/$projectId"
          params={{ projectId: link.project_id }}
          search={{ tab: "evaluation" }}
          className={FACT_LINK}
        >
          {sandboxName({ repository: link.repository, repository_ref: link.ref ?? null })}
        </RouterLink>
      </Fact>
    );
  }
  const name = link ? sandboxName({ repository: link.repository, repository_ref: link.ref ?? null }) : "Link one";
  return (
    <Fact name="Repository" title={link?.repository}>
      {mayEdit ? (
        <button type="button" className={link ? FACT_LINK : "link"} onClick={() => setEditing(true)}>
          {name}
        </button>
      ) : (
        name
      )}
      {isEditing && <LinkDialog evaluationId={evaluationId} link={link} onClose={() => setEditing(false)} />}
    </Fact>
  );
}

function LinkDialog({ evaluationId, link, onClose }: { evaluationId: string; link: Link | null; onClose: () => void }) {
  const [repository, setRepository] = useState(link?.repository ?? "");
  const save = useLink(evaluationId);
  const done = { onSuccess: onClose };
  return (
    <Dialog
      title="The evaluation's repository"
      description="Where the agent's code is. A fix is made in a sandbox of it."
      onClose={onClose}
    >
      <Form onSubmit={(values) => save.mutate({ repository, ref: String(values.get("ref")) }, done)} error={save.error}>
        <RepositoryField value={repository} onChange={setRepository} />
        <Field
          label="Branch, tag or commit"
          name="ref"
          defaultValue={link?.ref ?? ""}
          placeholder="The default branch"
        />
        <Submit
          disabled={save.isPending || !repository.trim()}
          onCancel={onClose}
          aside={
            link && (
              <Button disabled={save.isPending} onClick={() => save.mutate(null, done)}>
                Unlink
              </Button>
            )
          }
        >
          Save
        </Submit>
      </Form>
    </Dialog>
  );
}
