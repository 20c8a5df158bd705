import { Link } from "@tanstack/react-router";
import { ArrowRight } from "lucide-react";
import type { Schemas } from "@/api/client";
import { Side } from "@/evaluations/compare/changes";
import { inWords } from "@/evaluations/parts/format";
import type { RunSummary } from "@/evaluations/queries";
import { Part } from "@/evaluations/suite/frame";
import { formatCount } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { Card } from "@/ui/page";
import type { Tone } from "@/ui/tone";
import type { Proof } from "./queries";

const TONES: Partial<Record<Schemas["ComparedResult"]["outcome"], Tone>> = {
  fixed: "success",
  regressed: "danger",
  still_failing: "danger",
  unscored: "warning",
};

export function Comparison({ title, base, proof }: { title: string; base: RunSummary; proof: Proof }) {
  const { run, rows, total } = proof;
  if (run.status !== "complete") return null;
  const counts = [
    `${formatCount(proof.passed)} of ${formatCount(total)} passed`,
    `${formatCount(proof.fixed)} fixed`,
    `${formatCount(proof.regressed)} regressed`,
  ];
  const params = { evaluationId: run.evaluation_id };
  const runs = (
    <p className="flex items-center gap-2 text-sm">
      <Link to="/evaluations/$evaluationId" params={params} search={{ run: base.id }} className="link">
        Before: run #{base.number}
      </Link>
      <ArrowRight className="text-muted" />
      <Link to="/evaluations/$evaluationId" params={params} search={{ run: run.id }} className="link">
        After: run #{run.number}
      </Link>
    </p>
  );
  return (
    <Part title={title} note={counts.join(" · ")} actions={runs}>
      <Card>
        <ul className="max-h-96 divide-y overflow-y-auto">
          {rows.map(({ scenario_key: key, label, before, after, outcome }) => (
            <li key={`${key} ${label}`} className="flex flex-wrap items-center gap-x-4 gap-y-1 px-4 py-1.5">
              <div className="flex min-w-0 flex-1 basis-64 items-center gap-3">
                <div className="min-w-0 flex-1">
                  <p className="truncate font-mono text-sm">{key}</p>
                  <p className="truncate text-muted text-sm">{label}</p>
                </div>
                <Badge tone={TONES[outcome]}>{inWords(outcome)}</Badge>
              </div>
              <div className="grid w-full grid-cols-[minmax(0,1fr)_auto_minmax(0,1fr)] items-center gap-2 lg:w-130">
                <Side run={base} scenario={key} tally={before} />
                <ArrowRight className="text-muted" />
                <Side run={run} scenario={key} tally={after} />
              </div>
            </li>
          ))}
        </ul>
      </Card>
      {total > rows.length && (
        <Link
          to="/evaluations/$evaluationId/compare"
          params={params}
          search={{ run: run.id, base: base.id }}
          className="link text-sm"
        >
          Compare all {formatCount(total)}
        </Link>
      )}
    </Part>
  );
}
