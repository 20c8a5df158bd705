import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useMemo, useState } from "react";
import { api } from "@/api/client";
import { Button } from "@/ui/button";
import { Form, Submit } from "@/ui/field";
import { Card, Section } from "@/ui/page";
import { toast } from "@/ui/toast";
import { variablesQuery } from "../new/queries";
import type { Project } from "../queries";
import { type Draft, draftsOf, givenOf } from "./drafts";
import { SecretFields } from "./fields";
import { type Secret, secretsQuery } from "./queries";

/** The variables that the repository reads and the project does not set. */
export function useUnset({ repository, default_ref }: Project, secrets: Secret[]) {
  const { data, error, isPending } = useQuery(variablesQuery({ repository, ref: default_ref ?? "" }));
  const all = useMemo(() => {
    const isSet = new Set(secrets.map((secret) => secret.name));
    return draftsOf(data?.variables.filter((each) => !each.not_asked_because && !isSet.has(each.name)) ?? []);
  }, [data, secrets]);
  return { all, required: all.filter((draft) => draft.required), error, isPending };
}

type Unset = ReturnType<typeof useUnset>;
type Props = { project: Project; unset: Unset; drafts: Draft[]; onChange: (drafts: Draft[] | undefined) => void };

export function SecretsForm({ project, unset, drafts, onChange }: Props) {
  const client = useQueryClient();
  const [saves, setSaves] = useState(0);
  const secrets = givenOf(drafts);
  const save = useMutation({
    mutationFn: () =>
      api.put("/api/projects/{project_id}/secrets", { path: { project_id: project.id }, body: { secrets } }),
    onSuccess(saved) {
      client.setQueryData(secretsQuery(project.id).queryKey, saved.secrets);
      onChange(undefined);
      setSaves(saves + 1);
      toast("Saved. The app gets them when it next starts.");
    },
    gcTime: 0,
    meta: { showsOwnError: true },
  });
  const offered = unset.all.filter(({ name }) => !drafts.some((draft) => draft.name === name));
  return (
    <Section title="Set variables" description={standing(unset)}>
      <Card padded>
        <Form onSubmit={() => save.mutate()} error={save.error}>
          <SecretFields key={saves} drafts={drafts} onChange={onChange} />
          {offered.length > 0 && (
            <div className="flex flex-wrap items-center gap-1 border-t pt-3">
              <span className="mr-1 text-sm text-muted">The repository also reads</span>
              {offered.map((draft) => (
                <Button
                  key={draft.name}
                  size="sm"
                  variant="ghost"
                  icon={Plus}
                  title={draft.description ?? undefined}
                  onClick={() => onChange([...drafts, { ...draft, takesFocus: true }])}
                >
                  <span className="max-w-64 truncate font-mono">{draft.name}</span>
                </Button>
              ))}
            </div>
          )}
          {drafts.length > 0 && <Submit disabled={secrets.length === 0 || save.isPending}>Save</Submit>}
        </Form>
      </Card>
    </Section>
  );
}

function standing({ required: { length }, error, isPending }: Unset): string {
  if (isPending) return "Reading which variables the repository expects…";
  if (error) return `The repository's variables could not be read. ${error.message}`;
  if (length === 0) return "The repository shows no required variable that is missing.";
  return `${length === 1 ? "1 variable that the app requires is" : `${length} variables that the app requires are`} missing.`;
}
