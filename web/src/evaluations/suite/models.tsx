import { Check, Scale } from "lucide-react";
import type { Schemas } from "@/api/client";
import { formatCount, formatDuration, formatQuantity, NONE, plural } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { Card } from "@/ui/page";
import { Table, Td, Th, TwoLines } from "@/ui/table";
import { Addends, Cost, EstimateLegend, RateWorking } from "../parts/cost";
import { FaultBadge } from "../parts/fault";
import { formatPasses, formatScore, formatWholePercent } from "../parts/format";
import { PassBar } from "../parts/pass-bar";
import { Part } from "./frame";
import { hasEstimate, isJudgeEstimated, type Run } from "./queries";

type Summary = Schemas["ModelSummary"];

const INTERVAL = "With 95% confidence, the pass rate on scenarios like these lies in this range";

export function Models({ run }: { run: Run }) {
  const models = Object.entries(run.models);
  if (!run.landed_results) return null;
  const judged = run.terms.judge !== null || models.some(([, model]) => model.judge_calls > 0);
  const head = (
    <>
      <Th className="w-[22%]">Model</Th>
      <Th className="w-48">Passed</Th>
      <Th numeric className="w-17">
        Score
      </Th>
      <Th numeric className="w-24">
        Latency
      </Th>
      <Th numeric className="w-22">
        Tokens
      </Th>
      <Th numeric className="w-25">
        Cost
      </Th>
      {judged && (
        <Th numeric className="w-25">
          Judge
        </Th>
      )}
      <Th className="pl-5">Faults</Th>
    </>
  );
  return (
    <Part title="Models" note={`Run #${run.number}`} actions={hasEstimate(run) && <EstimateLegend />}>
      <Card>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll a wide table */}
        <div data-pans tabIndex={0} className="relative isolate overflow-x-auto *:min-w-5xl">
          <Table label="Models" head={head}>
            {models.map(([label, model]) => (
              <ModelLine key={label} run={run} label={label} model={model} judged={judged} />
            ))}
          </Table>
        </div>
        {run.verdict && (
          <p className="flex gap-2 border-t bg-sunken px-4 py-2 text-soft wrap-anywhere">
            <Scale className="mt-0.75 text-accent" />
            <span>
              <span className="font-medium text-ink">Verdict.</span> {run.verdict.rationale}{" "}
              <span className="text-muted">
                Picked by {run.verdict.judge === "pass rate" ? "rules, on pass rate" : run.verdict.judge}.
              </span>
            </span>
          </p>
        )}
      </Card>
    </Part>
  );
}

function ModelLine({ run, label, model, judged }: { run: Run; label: string; model: Summary; judged: boolean }) {
  const passes = { passed: model.passed, total: model.results };
  const [low, high] = model.interval ?? [];
  return (
    <tr>
      <Td>
        <div className="flex items-center gap-2">
          <span title={label} className="truncate font-medium">
            {label}
          </span>
          {run.verdict?.winner === label && <Badge tone="accent">judge’s pick</Badge>}
        </div>
        <div className="truncate text-sm text-muted">{model.provider}</div>
      </Td>
      <Td>
        <div className="mb-1 flex items-baseline justify-between gap-2 whitespace-nowrap tabular-nums">
          <span className="font-medium">{formatPasses(passes)}</span>
          {model.interval && (
            <span title={INTERVAL} className="cursor-help text-xs text-muted">
              {formatWholePercent(low).slice(0, -1)}–{formatWholePercent(high)}
            </span>
          )}
        </div>
        <PassBar {...passes} undecided={model.unscored} />
      </Td>
      <Td numeric>{formatScore(model.avg_score)}</Td>
      <Td numeric title={`The mean. Median: ${formatDuration(model.p50_ms)}`}>
        <TwoLines under={model.p95_ms !== null && `p95 ${formatDuration(model.p95_ms)}`}>
          {formatDuration(model.avg_duration_ms)}
        </TwoLines>
      </Td>
      <Td numeric title={`${formatCount(model.input_tokens)} in, ${formatCount(model.output_tokens)} out`}>
        <TwoLines under={`${formatQuantity(model.output_tokens)} out`}>
          {formatQuantity(model.input_tokens)} in
        </TwoLines>
      </Td>
      <Td numeric>
        {model.cost === null && model.results > 0 ? (
          <span className="text-muted">unpriced</span>
        ) : (
          <Cost
            dollars={model.cost}
            estimated={model.estimated > 0}
            working={<Working model={model} rate={run.rates[label]} />}
          />
        )}
      </Td>
      {judged && (
        <Td numeric>
          <TwoLines under={plural(model.judge_calls, "call")}>
            <Cost
              dollars={model.judge_cost}
              estimated={isJudgeEstimated(run)}
              working={`What ${run.terms.judge ?? "the judge"} cost on this model’s answers. It is no part of the model’s cost.`}
            />
          </TwoLines>
        </Td>
      )}
      <Td>
        <div className="flex flex-wrap gap-1 py-1.5 pl-2.5">{model.results ? <Faults model={model} /> : NONE}</div>
      </Td>
    </tr>
  );
}

function Working({ model, rate }: { model: Summary; rate: Schemas["CostRate"] | undefined }) {
  if (rate && !model.reported) return <RateWorking usage={model} rate={rate} cost={model.cost} />;
  const counts = { Reported: model.reported, Estimated: model.estimated, Unpriced: model.results - model.priced };
  const present = Object.entries(counts).filter(([, count]) => count > 0);
  return <Addends lines={present.map(([name, count]) => [name, plural(count, "result")])} />;
}

function Faults({ model: { faults, flaky, unscored } }: { model: Summary }) {
  const counts = Object.entries(faults).sort(([, a], [, b]) => b - a);
  return (
    <>
      {counts.map(([fault, count]) => (
        <FaultBadge key={fault} fault={fault} count={count} />
      ))}
      {!counts.length && (
        <Badge tone="success" icon={Check}>
          no faults
        </Badge>
      )}
      {flaky > 0 && (
        <Badge tone="warning" title="Scenarios that passed some of their trials and failed others">
          {formatCount(flaky)} flaky
        </Badge>
      )}
      {unscored > 0 && (
        <Badge tone="warning" title="The judge failed or could not be read. These are neither passes nor faults">
          {formatCount(unscored)} unscored
        </Badge>
      )}
    </>
  );
}
