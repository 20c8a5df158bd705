import { useQuery } from "@tanstack/react-query";
import { useParams } from "@tanstack/react-router";
import { Download, ExternalLink, FileText } from "lucide-react";
import { useState } from "react";
import { api } from "@/api/client";
import { saveFile } from "@/lib/download";
import { useUrlState } from "@/lib/search";
import { useTheme } from "@/shell/theme";
import { Button, buttonStyle } from "@/ui/button";
import { Menu } from "@/ui/menu";
import { Page } from "@/ui/page";
import { EmptyState, Loaded, Loading } from "@/ui/states";
import type { Evaluation } from "../queries";
import { Crumbs, WithEvaluation } from "../suite/frame";
import { runQuery } from "../suite/queries";

const REPORT = "/api/evaluations/{evaluation_id}/runs/{run_id}/report";
const FORMATS = [
  { format: "html", ending: "html", label: "HTML", hint: "This page, as one file" },
  { format: "markdown", ending: "md", label: "Markdown", hint: "For a pull request" },
  { format: "json", ending: "json", label: "JSON", hint: "Every result; a baseline for the CI gate" },
  { format: "junit", ending: "xml", label: "JUnit", hint: "For a CI system’s test view" },
] as const;

export default function ReportPage() {
  const { evaluationId } = useParams({ from: "/evaluations/$evaluationId/report" });
  return <WithEvaluation id={evaluationId}>{(evaluation) => <Report evaluation={evaluation} />}</WithEvaluation>;
}

function Frame({ src }: { src: string }) {
  const [loaded, setLoaded] = useState(false);
  return (
    <div className="relative min-h-0 flex-1">
      {!loaded && <Loading />}
      <iframe
        title="Run report"
        sandbox=""
        src={src}
        onLoad={() => setLoaded(true)}
        className="absolute inset-0 size-full"
      />
    </div>
  );
}

function Report({ evaluation }: { evaluation: Evaluation }) {
  const [search] = useUrlState();
  const theme = useTheme();
  const runId = search.run ?? evaluation.headline_run_id ?? evaluation.latest_run?.id;
  const path = { evaluation_id: evaluation.id, run_id: runId ?? "" };
  const query = useQuery({ ...runQuery(path), enabled: !!runId });
  const run = query.data;

  const actions = run && (
    <>
      <Menu
        label="Download as"
        trigger={<Button icon={Download}>Download</Button>}
        items={FORMATS.map(({ format, ending, ...item }) => ({
          ...item,
          onSelect: () =>
            saveFile(api.url(REPORT, { path, query: { format } }), `${evaluation.name}-${run.number}.${ending}`),
        }))}
      />
      <a href={api.url(REPORT, { path })} target="_blank" rel="noreferrer" className={buttonStyle()}>
        <ExternalLink />
        Open standalone
      </a>
    </>
  );
  return (
    <Page
      title={run ? `Report of run #${run.number}` : "Report"}
      before={<Crumbs evaluation={evaluation} runId={runId} />}
      actions={actions}
    >
      {runId ? (
        <Loaded query={query}>
          {({ status }) => (
            <Frame
              key={status}
              src={api.url(REPORT, { path, query: { theme: theme === "system" ? undefined : theme } })}
            />
          )}
        </Loaded>
      ) : (
        <EmptyState icon={FileText} title="There is no report yet" description="Run the evaluation to make one." />
      )}
    </Page>
  );
}
