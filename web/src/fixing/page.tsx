import { useQuery } from "@tanstack/react-query";
import { Link, useParams } from "@tanstack/react-router";
import { FileDiff, GitPullRequestDraft, RotateCcw } from "lucide-react";
import { useState } from "react";
import { isMissing } from "@/api/client";
import { useCan } from "@/api/console";
import type { Evaluation } from "@/evaluations/queries";
import { Crumbs, Part, WithEvaluation } from "@/evaluations/suite/frame";
import { pathOf, type Run, runQuery } from "@/evaluations/suite/queries";
import { plural } from "@/lib/format";
import { useUrlState } from "@/lib/search";
import { CodeSessionView } from "@/sandboxes/code/session";
import { PublishDialog } from "@/sandboxes/publishing/dialog";
import { sandboxName } from "@/sandboxes/queries";
import { Button } from "@/ui/button";
import { FACT_LINK, Fact } from "@/ui/fact";
import { Select } from "@/ui/field";
import { Page } from "@/ui/page";
import { Loaded, NoSuch } from "@/ui/states";
import { Comparison } from "./comparison";
import ImplementDialog from "./dialog";
import { FixProgress } from "./progress";
import { attemptsAt, type Fix, fixesQuery, isBusy, titleOf } from "./queries";
import { FixStatus, isProved } from "./status";

export default function FixPage() {
  const { evaluationId } = useParams({ from: "/evaluations/$evaluationId/fix" });
  return <WithEvaluation id={evaluationId}>{(evaluation) => <Found evaluation={evaluation} />}</WithEvaluation>;
}

function Found({ evaluation }: { evaluation: Evaluation }) {
  const [search] = useUrlState();
  const path = { evaluation_id: evaluation.id, run_id: search.run ?? "latest" };
  const [list, run] = [useQuery(fixesQuery(path)), useQuery(runQuery(path))];
  const fixes = list.data?.fixes ?? [];
  const fix = fixes.find(({ code_session }) => !search.session || code_session.id === search.session);
  if (fix && run.data) {
    const attempts = attemptsAt(fixes, fix.fix_item);
    return <Attempt key={fix.code_session.id} evaluation={evaluation} run={run.data} fix={fix} attempts={attempts} />;
  }
  return (
    <Page title="Fix" before={<Crumbs evaluation={evaluation} runId={search.run} />}>
      {isMissing(list.error) || (list.data && !fix) ? (
        <NoSuch
          thing="fix"
          why="A fix starts from a card under What to fix, in a run that found a fault."
          to="/evaluations/$evaluationId"
          params={{ evaluationId: evaluation.id }}
        >
          Back to the evaluation
        </NoSuch>
      ) : (
        <Loaded query={list}>{() => <Loaded query={run}>{() => null}</Loaded>}</Loaded>
      )}
    </Page>
  );
}

type Props = { evaluation: Evaluation; run: Run; fix: Fix; attempts: Fix[] };

function Attempt({ evaluation, run, fix, attempts }: Props) {
  return (
    <Page
      title={`Fix: ${titleOf(fix.fix_item)}`}
      before={<Crumbs evaluation={evaluation} runId={run.id} />}
      beside={<FixStatus fix={fix} />}
      actions={<Commands evaluation={evaluation} run={run} fix={fix} attempts={attempts} />}
    >
      <dl className="flex shrink-0 flex-wrap gap-x-6 gap-y-1 border-b px-4 py-2.5">
        <Fact name="Found in">
          <Link
            to="/evaluations/$evaluationId"
            params={{ evaluationId: evaluation.id }}
            search={{ run: run.id }}
            className={FACT_LINK}
          >
            Run #{run.number}
          </Link>
        </Fact>
        <Fact name="Covers">{plural(fix.fix_item.scenario_keys.length, "scenario")}</Fact>
        <Fact name="On">{fix.fix_item.models.join(", ")}</Fact>
        <Fact name="Sandbox" title={fix.sandbox.repository}>
          <Link to="/sandboxes/$sandboxId" params={{ sandboxId: fix.sandbox.id }} className={FACT_LINK}>
            {sandboxName(fix.sandbox)}
          </Link>
        </Fact>
      </dl>
      <div className="relative min-h-0 flex-1 space-y-6 overflow-y-auto p-4">
        <div className="space-y-3">
          <FixProgress fix={fix} />
        </div>
        {fix.verification && <Comparison title="Before and after" base={run} proof={fix.verification} />}
        {fix.full_suite && <Comparison title="The full suite" base={run} proof={fix.full_suite} />}
        <Part title="The code session">
          <CodeSessionView sandboxId={fix.sandbox.id} id={fix.code_session.id} />
        </Part>
      </div>
    </Page>
  );
}

function Commands({ evaluation, run, fix, attempts }: Props) {
  const title = `Fix ${evaluation.agent.name}: ${titleOf(fix.fix_item)}`.slice(0, 256);
  const [, update] = useUrlState();
  const [asking, setAsking] = useState<"again" | "publish">();
  const close = () => setAsking(undefined);
  const may = useCan("run_commands");
  const isFolder = fix.sandbox.source === "local";
  const isPublishable = fix.status === "verified" && !fix.outdated && fix.sandbox.status === "ready";
  return (
    <>
      {attempts.length > 1 && (
        <Select
          label="Attempt"
          value={fix.code_session.id}
          onChange={(event) => update({ session: event.target.value })}
        >
          {attempts.map(({ code_session: { id } }, index) => (
            <option key={id} value={id}>
              Attempt {attempts.length - index}
            </option>
          ))}
        </Select>
      )}
      {may && !isBusy(fix) && (
        <Button icon={RotateCcw} onClick={() => setAsking("again")}>
          Try again
        </Button>
      )}
      {may && isPublishable && (
        <Button
          variant={isProved(fix) ? "primary" : "secondary"}
          icon={isFolder ? FileDiff : GitPullRequestDraft}
          onClick={() => setAsking("publish")}
        >
          {isFolder ? "Download patch" : "Open draft PR"}
        </Button>
      )}
      {asking === "again" && <ImplementDialog path={pathOf(run)} item={fix.fix_item} previous={fix} onClose={close} />}
      {asking === "publish" && (
        <PublishDialog
          sandbox={fix.sandbox}
          codeSessionId={fix.code_session.id}
          suggested={{ title }}
          onClose={close}
        />
      )}
    </>
  );
}
