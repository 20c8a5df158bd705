import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { useUrlState } from "@/lib/search";
import { RepositoryField } from "@/settings/integrations/repository-field";
import { Button } from "@/ui/button";
import { Crumb } from "@/ui/crumb";
import { Field, Form, FormError } from "@/ui/field";
import { Column, Page, Section } from "@/ui/page";
import { Loaded, Progress } from "@/ui/states";
import { Checklist } from "./checklist";
import { CreateForm } from "./form";
import { checklistQuery, type Picked, preflightQuery } from "./queries";
import { PreflightReport } from "./report";

export default function NewProjectPage() {
  const [{ repository, ref }] = useUrlState();
  const checklist = useQuery(checklistQuery);
  return (
    <Page title="New project" before={<Crumb to="/projects">Projects</Crumb>}>
      <Column>
        <Loaded query={checklist}>{(loaded) => <Checklist checklist={loaded} />}</Loaded>
        <Section title="Repository" description="Checking reads a few of its files, and runs none of its code.">
          <Picker />
        </Section>
        {repository && <Checked picked={{ repository, ref }} isBlocked={checklist.data?.ready === false} />}
      </Column>
    </Page>
  );
}

function Picker() {
  const [search, update] = useUrlState();
  const [repository, setRepository] = useState(search.repository ?? "");
  const [ref, setRef] = useState(search.ref ?? "");
  const client = useQueryClient();
  function pick(name: string) {
    setRepository(name);
    update({ repository: name.trim() || undefined, ref: ref.trim() || undefined }, { replace: true });
  }
  function checkAgain() {
    pick(repository);
    void client.invalidateQueries({ queryKey: ["picking"] });
  }
  return (
    <Form onSubmit={checkAgain}>
      <div className="grid items-start gap-3 sm:grid-cols-[minmax(0,1fr)_12rem_auto]">
        <RepositoryField value={repository} onChange={setRepository} onChoose={pick} />
        <Field
          label="Branch, tag or commit"
          placeholder="The default branch"
          value={ref}
          onChange={(event) => setRef(event.target.value)}
          onBlur={() => pick(repository)}
        />
        <div className="sm:pt-6">
          <Button type="submit" disabled={!repository.trim()}>
            Check
          </Button>
        </div>
      </div>
    </Form>
  );
}

function Checked({ picked, isBlocked }: { picked: Picked; isBlocked: boolean }) {
  const { data: report, error } = useQuery({
    ...preflightQuery(picked),
    // So that what was typed into the form stays while another ref is checked.
    placeholderData: (before, query) =>
      (query?.queryKey[2] as Picked | undefined)?.repository === picked.repository ? before : undefined,
  });
  if (!report) return error ? <FormError error={error} /> : <Progress label="Reading the repository" done={0} />;
  return (
    <>
      <PreflightReport report={report} />
      <div hidden={report.verdict === "unsupported"}>
        <CreateForm key={report.repository} picked={picked} repository={report.repository} isBlocked={isBlocked} />
      </div>
    </>
  );
}
