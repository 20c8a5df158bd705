import type { Schemas } from "@/api/client";
import { formatCount, formatDuration, formatPercent, plural } from "@/lib/format";
import { Callout } from "@/ui/callout";
import { Card } from "@/ui/page";
import { Table, Td, Th, TwoLines } from "@/ui/table";
import { describeCriterion } from "../parts/criterion";
import { formatScore, formatTally, inWords } from "../parts/format";
import { PassBar } from "../parts/pass-bar";

type Run = Schemas["EvaluationRunDetail"];
type Criterion = Run["terms"]["criteria"][number];

type Scored = { score: number; min: number; max: number; passed: number; total: number; unscored?: number };
type OverTraces = Scored & { traces: number; observed: number };
type Figures = Scored | OverTraces | { skipped: true; reason: string };

/** What each criterion of a sampling run scored, with a column for each model when it compares several. */
export function SamplingScores({ run }: { run: Run }) {
  const missing = (run.scores._missing_models ?? []) as string[];
  const labels = run.terms.candidates.map(({ label }) => label);
  const nested = labels.length + missing.length > 1;
  const columns = nested && labels.length ? labels : ["Score"];
  const order = run.terms.criteria.map(({ key }) => key);
  const keys = [...new Set([...order, ...Object.keys(run.scores)])].filter(
    (key) => !key.startsWith("_") && key in run.scores,
  );
  const head = (
    <>
      <Th className="w-32 sm:w-80">Criterion</Th>
      {columns.map((label) => (
        <Th key={label} title={label} className="truncate">
          {label}
        </Th>
      ))}
    </>
  );

  return (
    <div className="space-y-3">
      {missing.length > 0 && labels.length > 0 && (
        <Callout tone="warning" title={`Nothing was recorded under ${missing.join(", ")}`}>
          <p>A provider often records a dated name. The evaluation’s settings suggest the names that it has used.</p>
        </Callout>
      )}
      {keys.length > 0 && (
        <Card>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
          <section aria-label="Scores by criterion" tabIndex={0} data-pans className="overflow-x-auto">
            <div style={{ minWidth: `${8 + 14 * columns.length}rem` }}>
              <Table label="Criteria" head={head}>
                {keys.map((key) => (
                  <Row
                    key={key}
                    name={key}
                    criterion={run.terms.criteria.find((one) => one.key === key)}
                    figures={run.scores[key]}
                    labels={nested ? labels : []}
                  />
                ))}
              </Table>
            </div>
          </section>
        </Card>
      )}
    </div>
  );
}

type RowProps = { name: string; criterion?: Criterion; figures: unknown; labels: string[] };

function Row({ name, criterion, figures, labels }: RowProps) {
  const byModel = labels.length > 0 && !criterion?.type.startsWith("trace_");
  const terms = criterion ? describeCriterion(criterion) : "Graded by the judge";
  return (
    <tr>
      <Td title={terms}>
        <TwoLines under={terms}>
          <span className="font-medium">{inWords(name)}</span>
        </TwoLines>
      </Td>
      {byModel ? (
        labels.map((label) => (
          <Td key={label}>
            <Cell figures={(figures as Record<string, Figures>)[label]} />
          </Td>
        ))
      ) : (
        <Td colSpan={labels.length || 1}>
          <Cell figures={figures as Figures} isLatency={criterion?.type === "trace_latency"} />
        </Td>
      )}
    </tr>
  );
}

function Cell({ figures, isLatency }: { figures: Figures | undefined; isLatency?: boolean }) {
  if (!figures || "skipped" in figures)
    return <p className="text-sm text-muted">Not scored. {figures?.reason ?? "The run stopped before it."}</p>;
  const { score, min, max, passed, total, unscored = 0 } = figures;
  const detail =
    "observed" in figures
      ? `${(isLatency ? formatDuration : formatPercent)(figures.observed)} over ${plural(figures.traces, "trace")}`
      : [
          `${formatTally(figures)} passed`,
          min < max && `${formatScore(min)} to ${formatScore(max)}`,
          unscored > 0 && `${formatCount(unscored)} unscored`,
        ]
          .filter(Boolean)
          .join(" · ");
  return (
    <TwoLines under={<span title={detail}>{detail}</span>}>
      <span className="flex max-w-48 items-center gap-2">
        <span className="w-10 shrink-0 font-medium tabular-nums">{formatScore(score)}</span>
        <PassBar passed={passed} total={total + unscored} undecided={unscored} />
      </span>
    </TwoLines>
  );
}
