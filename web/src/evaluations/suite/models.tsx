import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import { ArrowDown, Check, Scale } from "lucide-react";
import type { ReactNode } from "react";
import type { Schemas } from "@/api/client";
import { formatCount, formatDuration, formatQuantity, NONE, plural } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { Button } from "@/ui/button";
import { Card } from "@/ui/page";
import { PathText } from "@/ui/path-text";
import { Th, TwoLines } from "@/ui/table";
import { Addends, Cost, EstimateLegend, RateWorking } from "../parts/cost";
import { FaultBadge } from "../parts/fault";
import { formatPasses, formatScore, formatWholePercent } from "../parts/format";
import { PassBar } from "../parts/pass-bar";
import { Part } from "./frame";
import { hasEstimate, isJudgeEstimated, isUnderWay, type Run } from "./queries";

type Summary = Schemas["ModelSummary"];

const INTERVAL = "With 95% confidence, the pass rate on scenarios like these lies in this range";

export function Models({ run }: { run: Run }) {
  const models = Object.entries(run.models);
  if (!run.landed_results) return null;
  const judged = run.terms.judge !== null || models.some(([, model]) => model.judge_calls > 0);
  // Until the last result is in, the lead changes with each one.
  const verdict = isUnderWay(run) ? null : run.verdict;
  const actions = (
    <>
      {hasEstimate(run) && <EstimateLegend />}
      {run.fix_items.length > 0 && (
        <Button icon={ArrowDown} onClick={() => document.getElementById("fixes")?.scrollIntoView()}>
          {formatCount(run.fix_items.length)} to fix
        </Button>
      )}
    </>
  );
  return (
    <Part title="Models" note={`Run #${run.number}`} actions={actions}>
      <Card>
        <table aria-label="Models" className="isolate w-full table-fixed border-separate border-spacing-0">
          <thead className="max-xl:hidden">
            <tr>
              <Th className="w-[21%]">Model</Th>
              <Th className="w-56">Passed</Th>
              <Th numeric className="w-15">
                Score
              </Th>
              <Th numeric className="w-23">
                Latency
              </Th>
              <Th numeric className="w-22">
                Tokens
              </Th>
              <Th numeric className="w-26.5">
                Cost
              </Th>
              {judged && (
                <Th numeric className="w-26.5">
                  Judge
                </Th>
              )}
              <Th className="pl-5">Faults</Th>
            </tr>
          </thead>
          <tbody>
            {models.map(([label, model]) => (
              <ModelLine
                key={label}
                run={run}
                label={label}
                model={model}
                judged={judged}
                picked={label === verdict?.winner}
              />
            ))}
          </tbody>
        </table>
        {verdict && (
          <p className="flex gap-2 border-t bg-sunken px-4 py-2 text-soft wrap-anywhere">
            <Scale className="mt-0.75 text-accent" />
            <span>
              <span className="font-medium text-ink">Verdict.</span> {verdict.rationale}{" "}
              <span className="text-muted">
                Picked by {verdict.judge === "pass rate" ? "rules, on pass rate" : verdict.judge}.
              </span>
            </span>
          </p>
        )}
      </Card>
    </Part>
  );
}

// On a narrow screen each row becomes a card, and its figures carry their own names.
const CELL = "xl:h-13 xl:border-b xl:px-2.5 xl:first:pl-4 xl:last:pr-4 xl:in-[tr:last-child]:border-b-0";
const WIDE_CELL = clsx(CELL, "col-span-full");

function Figure({ name, title, children }: { name: string; title?: string; children: ReactNode }) {
  return (
    <td title={title} className={clsx(CELL, "tabular-nums xl:text-right")}>
      <div className="text-muted text-xs xl:hidden">{name}</div>
      {children}
    </td>
  );
}

type LineProps = { run: Run; label: string; model: Summary; judged: boolean; picked: boolean };

function ModelLine({ run, label, model, judged, picked }: LineProps) {
  const passes = { passed: model.passed, total: model.results };
  const [low, high] = model.interval ?? [];
  return (
    <tr className="grid-cols-3 gap-2 max-xl:grid max-xl:not-last:border-b max-xl:px-4 max-xl:py-3 sm:grid-cols-5">
      <td className={WIDE_CELL}>
        <p className="font-medium">
          <PathText text={label} />
        </p>
        <p className="flex h-5 items-center gap-2 text-muted text-sm">
          <span className="truncate">{model.provider}</span>
          {picked && <Badge tone="accent">judge’s pick</Badge>}
        </p>
      </td>
      <td className={WIDE_CELL}>
        <div className="mb-1 flex items-baseline justify-between gap-2 whitespace-nowrap tabular-nums">
          <span className="font-medium">{formatPasses(passes)}</span>
          {model.interval && (
            <span title={INTERVAL} className="cursor-help text-xs text-muted">
              {formatWholePercent(low).slice(0, -1)}–{formatWholePercent(high)}
            </span>
          )}
        </div>
        <PassBar {...passes} undecided={model.unscored} />
      </td>
      <Figure name="Score">{formatScore(model.avg_score)}</Figure>
      <Figure name="Latency" title={`The mean. Median: ${formatDuration(model.p50_ms)}`}>
        <TwoLines under={model.p95_ms !== null && `p95 ${formatDuration(model.p95_ms)}`}>
          {formatDuration(model.avg_duration_ms)}
        </TwoLines>
      </Figure>
      <Figure name="Tokens" title={`${formatCount(model.input_tokens)} in, ${formatCount(model.output_tokens)} out`}>
        {model.input_tokens + model.output_tokens ? (
          <TwoLines under={`${formatQuantity(model.output_tokens)} out`}>
            {formatQuantity(model.input_tokens)} in
          </TwoLines>
        ) : (
          NONE
        )}
      </Figure>
      <Figure name="Cost">
        {model.cost === null && model.results > 0 ? (
          <Link to="/settings/prices" search={{ model: model.model }} title="No price is known" className="link">
            Set a price
          </Link>
        ) : (
          <Cost
            dollars={model.cost}
            estimated={model.estimated > 0}
            working={<Working model={model} rate={run.rates[label]} />}
          />
        )}
      </Figure>
      {judged && (
        <Figure name="Judge">
          <TwoLines under={plural(model.judge_calls, "call")}>
            <Cost
              dollars={model.judge_cost}
              estimated={isJudgeEstimated(run)}
              working={`What ${run.terms.judge ?? "the judge"} cost on this model’s answers. It is no part of the model’s cost.`}
            />
          </TwoLines>
        </Figure>
      )}
      <td className={WIDE_CELL}>
        <div className="flex flex-wrap gap-1 xl:py-1.5 xl:pl-2.5">
          {model.results ? <Faults model={model} /> : NONE}
        </div>
      </td>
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
