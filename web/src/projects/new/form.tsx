import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { useEffect, useState } from "react";
import { api } from "@/api/client";
import { useCan } from "@/api/console";
import { repositoryName } from "@/sandboxes/queries";
import { Button } from "@/ui/button";
import { Actions, Field, Form, FormError } from "@/ui/field";
import { Section } from "@/ui/page";
import { Progress } from "@/ui/states";
import { useProjectMutation } from "../queries";
import { type Draft, draftsOf, givenOf } from "../secrets/drafts";
import { SecretFields } from "../secrets/fields";
import { type Picked, type Variable, variablesQuery } from "./queries";
import { Warnings } from "./report";

/** Past so many, those that the app can do without wait behind a button. */
const SHOWN_AT_ONCE = 6;

type Props = { picked: Picked; repository: string; isBlocked: boolean };

export function CreateForm({ picked, repository, isBlocked }: Props) {
  const [edited, setDrafts] = useState<Draft[]>([]);
  const [navigate, mayCreate] = [useNavigate(), useCan("edit_evaluations")];
  const create = useProjectMutation((values: FormData) =>
    api.post("/api/projects", {
      body: {
        repository,
        default_ref: picked.ref,
        name: String(values.get("name")).trim() || undefined,
        start_url: String(values.get("start_url")).trim() || "/",
        secrets: givenOf(edited),
      },
    }),
  );
  const submit = (values: FormData) =>
    create.mutate(values, {
      onSuccess: ({ project }) => navigate({ to: "/projects/$projectId", params: { projectId: project.id } }),
    });
  return (
    <Form onSubmit={submit}>
      <div className="space-y-8">
        <Section
          title="Environment"
          description="The variables that the app reads. Fill in what you have, with test keys: the repository's code can read them. You can add the rest later."
        >
          <Variables picked={picked} drafts={edited} onChange={setDrafts} />
        </Section>
        <Section title="Project">
          <div className="grid gap-3 sm:grid-cols-2">
            <Field label="Name" name="name" maxLength={100} placeholder={repositoryName(`/${repository}`)} />
            <Field label="Start URL" name="start_url" placeholder="/" hint="The path where a browser opens the app." />
          </div>
        </Section>
      </div>
      {create.error && <FormError error={create.error} />}
      <Actions>
        {!mayCreate && <p className="text-sm text-muted">This needs the permission edit_evaluations.</p>}
        {isBlocked && <p className="text-sm text-muted">See to the checklist above first.</p>}
        <Button type="submit" variant="primary" disabled={create.isPending || isBlocked || !mayCreate}>
          Create project
        </Button>
      </Actions>
    </Form>
  );
}

type VariablesProps = { picked: Picked; drafts: Draft[]; onChange: (drafts: Draft[]) => void };

function Variables({ picked, drafts, onChange }: VariablesProps) {
  const { data, error } = useQuery(variablesQuery(picked));
  const [offered, setOffered] = useState<Variable[]>();
  const asked = data?.variables.filter((variable) => !variable.not_asked_because) ?? [];
  const first = asked.length <= SHOWN_AT_ONCE ? asked : asked.filter(isLikelyNeeded);
  const isNew = (variable: Variable) => !drafts.some(({ name }) => name === variable.name);
  const offer = (variables: Variable[]) => {
    onChange([...drafts, ...draftsOf(variables.filter(isNew))]);
    setOffered(variables);
  };
  // biome-ignore lint/correctness/useExhaustiveDependencies: what was typed stays when another ref is read
  useEffect(() => data && offer(first), [data]);
  if (!useCan("manage_project_secrets")) {
    const needed = asked.filter(({ required }) => required).map(({ name }) => name);
    return (
      <p className="text-soft wrap-anywhere">
        Someone with the permission manage_project_secrets can set them later.
        {needed.length > 0 && ` It needs ${needed.join(", ")}.`}
      </p>
    );
  }
  if (!data && !error) return <Progress label="Looking for variables" done={0} />;
  const rest = offered ? asked.filter((variable) => !offered.includes(variable) && isNew(variable)) : [];
  const others = data?.variables.filter((variable) => variable.not_asked_because).map(({ name }) => name) ?? [];
  return (
    <>
      {error && <FormError error={error} />}
      <Warnings warnings={data?.warnings ?? []} />
      {data && !asked.length && <p className="text-soft">It names no variable that you need to set.</p>}
      <SecretFields drafts={drafts} onChange={onChange} />
      {rest.length > 0 && (
        <button type="button" className="link block text-sm" onClick={() => offer(asked)}>
          Show {rest.length} more that it may do without
        </button>
      )}
      {others.length > 0 && (
        <p className="text-sm text-muted wrap-anywhere">Left to the sandbox: {others.join(", ")}.</p>
      )}
    </>
  );
}

const isLikelyNeeded = ({ name, required, sources }: Variable): boolean =>
  required || sources.includes(".pilothouse/sandbox.yml") || /KEY|SECRET|TOKEN|PASSWORD/.test(name);
