import { Link } from "@tanstack/react-router";
import { ArrowUpRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { formatCount, formatDuration, plural } from "@/lib/format";
import { replayLink } from "@/sessions/replay-link";
import { Badge } from "@/ui/badge";
import { Button } from "@/ui/button";
import { Value } from "@/ui/code";
import { PathText } from "@/ui/path-text";
import { Cost, RateWorking } from "../../parts/cost";
import { formatScore } from "../../parts/format";
import { Glyph, STATUSES, Trials } from "../marks";
import { isUnderWay, type Result, type Run } from "../queries";
import { Text } from "./asked";
import { Calls } from "./calls";
import { Diagnosis } from "./diagnosis";
import { Review } from "./review";
import { Scores } from "./scores";

type Props = { run: Run; label: string; expected: string[]; trials: Result[] };

/** What one model did with the scenario. Of several trials it opens on the first that did not pass. */
export function ModelAnswer({ run, label, expected, trials }: Props) {
  const [chosen, setChosen] = useState<string>();
  const result =
    trials.find(({ id }) => id === chosen) ?? trials.find(({ status }) => status !== "passed") ?? trials[0];
  if (result && result.id !== chosen) setChosen(result.id);
  if (!result && !isUnderWay(run)) return null;
  const scored = trials.filter(({ status }) => status !== "unscored");

  return (
    <article aria-label={label} className="divide-y overflow-hidden rounded-lg border">
      <div className="flex h-9 items-center gap-2 bg-sunken px-3">
        <h3 className="mr-auto min-w-0 font-semibold">
          <PathText text={label} />
        </h3>
        <Trials passed={scored.filter(({ status }) => status === "passed").length} trials={scored.length} />
        {result && (
          <Badge tone={STATUSES[result.status].tone} icon={STATUSES[result.status].icon}>
            {STATUSES[result.status].label}
            {result.score !== null && result.status !== "unscored" && ` · ${formatScore(result.score)}`}
          </Badge>
        )}
        {result && (
          <Link {...replayLink({ kind: "scenario_result", id: result.id })} className="link text-sm">
            Replay
          </Link>
        )}
        {result?.trace_id && (
          <Link
            to="/traces/$traceId"
            params={{ traceId: result.trace_id }}
            className="link flex items-center gap-0.5 text-sm"
          >
            Trace
            <ArrowUpRight />
          </Link>
        )}
      </div>
      {trials.length > 1 && (
        <fieldset aria-label="Trials" className="flex min-w-0 flex-wrap gap-1 px-2 py-1.5">
          {trials.map(({ id, trial, status }) => (
            <Button key={id} size="sm" variant="ghost" aria-pressed={id === result?.id} onClick={() => setChosen(id)}>
              <Glyph status={status} />
              Trial {trial}
            </Button>
          ))}
        </fieldset>
      )}
      {result ? (
        <Trial key={result.id} run={run} result={result} expected={expected} />
      ) : (
        <p className="p-3 text-muted">Waiting for its answer…</p>
      )}
    </article>
  );
}

function Trial({ run, result, expected }: { run: Run; result: Result; expected: string[] }) {
  return (
    <>
      <Diagnosis result={result} />
      <Block title="Answer">
        {result.answer ? <Text text={result.answer} /> : <p className="text-muted">It gave none.</p>}
      </Block>
      {result.error && (
        <Block title="Error">
          <Value value={result.error} />
        </Block>
      )}
      <Block title="Tool calls">
        <Calls calls={result.tool_calls} expected={expected} />
      </Block>
      {Object.keys(result.scores).length > 0 && (
        <Block title="Scores">
          <Scores result={result} threshold={run.terms.threshold} />
        </Block>
      )}
      <Review run={run} result={result} />
      <Usage result={result} />
    </>
  );
}

function Block({ title, children }: { title: string; children: ReactNode }) {
  return (
    <div className="space-y-1 px-3 py-2.5">
      <h4 className="text-xs font-medium text-muted">{title}</h4>
      {children}
    </div>
  );
}

function Usage({ result }: { result: Result }) {
  const { judge_usage: judge } = result;
  const tokens = (usage: { input_tokens: number | null; output_tokens: number | null }) =>
    `${formatCount(usage.input_tokens)} in, ${formatCount(usage.output_tokens)} out`;
  return (
    <div className="flex flex-wrap items-center gap-x-3 gap-y-1 px-3 py-2 text-sm text-muted tabular-nums">
      {result.duration_ms !== null && <span>{formatDuration(result.duration_ms)}</span>}
      {(result.input_tokens ?? result.output_tokens) !== null && <span>{tokens(result)}</span>}
      {result.cost === null ? (
        <Link to="/settings/prices" search={{ model: result.model }} className="link">
          Set a price
        </Link>
      ) : (
        <Cost dollars={result.cost} estimated={result.cost_source === "estimated"} working={working(result)} />
      )}
      {judge && judge.cost !== null && (
        <span>
          judge{" "}
          <Cost
            dollars={judge.cost}
            estimated={result.judge_estimated}
            working={`${plural(judge.calls, "call")} to ${judge.model ?? "the judge"}: ${tokens(judge)}`}
          />
        </span>
      )}
    </div>
  );
}

function working(result: Result): ReactNode {
  if (result.cost_source === "reported") return "Reported by the application that ran it.";
  if (result.cost_source === "no_usage") return "It used no tokens.";
  if (!result.cost_rate) return "Priced call by call as it ran. Its trace has the working.";
  return <RateWorking usage={result} rate={result.cost_rate} cost={result.cost} />;
}
