import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { isMissing } from "@/api/client";
import { Crumb } from "@/ui/crumb";
import { Page } from "@/ui/page";
import { Loaded, NoSuch } from "@/ui/states";
import { type Evaluation, evaluationQuery } from "../queries";

/** The way back to the list, and from a page under an evaluation, to the run that it came from. */
export function Crumbs({ evaluation, runId }: { evaluation?: Evaluation; runId?: string }) {
  return (
    <>
      <Crumb to="/evaluations">Evaluations</Crumb>
      {evaluation && (
        <Crumb to="/evaluations/$evaluationId" params={{ evaluationId: evaluation.id }} search={{ run: runId }}>
          {evaluation.name}
        </Crumb>
      )}
    </>
  );
}

/** Gives its page the evaluation, or stands in for the page while there is none. */
export function WithEvaluation({ id, children }: { id: string; children: (evaluation: Evaluation) => ReactNode }) {
  const query = useQuery(evaluationQuery(id));
  if (query.data && !isMissing(query.error)) return children(query.data);
  return (
    <Page title="Evaluation" before={<Crumbs />}>
      {isMissing(query.error) ? (
        <NoSuch thing="evaluation" to="/evaluations">
          Back to evaluations
        </NoSuch>
      ) : (
        <Loaded query={query}>{() => null}</Loaded>
      )}
    </Page>
  );
}

type PartProps = { title: string; note?: ReactNode; actions?: ReactNode; id?: string; children: ReactNode };

/** A section under a slim heading. */
export function Part({ title, note, actions, id, children }: PartProps) {
  return (
    <section id={id} aria-label={title} className="scroll-mt-4 space-y-2">
      <div className="flex min-h-7 flex-wrap items-center gap-x-3 gap-y-1.5">
        <h2 className="text-lg font-semibold">{title}</h2>
        <p className="mr-auto text-sm text-muted">{note}</p>
        {actions}
      </div>
      {children}
    </section>
  );
}
