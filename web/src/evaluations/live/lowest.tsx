import { Link, useNavigate } from "@tanstack/react-router";
import { CircleCheck, Hourglass, X } from "lucide-react";
import { useStepping } from "@/lib/hotkeys";
import { useUrlState } from "@/lib/search";
import { formatDayMinute, formatPeriod } from "@/lib/time";
import { Badge } from "@/ui/badge";
import { Button } from "@/ui/button";
import { CheckField } from "@/ui/field";
import { LinkedRow } from "@/ui/linked-row";
import { PaneHeader } from "@/ui/page";
import { EmptyState } from "@/ui/states";
import { Table, Td, Th, TwoLines } from "@/ui/table";
import { Time } from "@/ui/time";
import { formatScore, inWords } from "../parts/format";
import type { Rule, Scores } from "./queries";

const PASS_MARK = 0.7;

type Props = { rule: Rule; scores: Scores; bucket: number };

/** Of the whole range, or of one bucket unless that is -1. */
export function Lowest({ rule, scores, bucket }: Props) {
  const [{ answered }, update] = useUrlState();
  const list = useStepping<HTMLElement>("td a");
  const { overall, lowest } = scores;
  const start = Date.parse(scores.times[bucket] ?? "");
  if (!overall.scored && !overall.unscored) {
    const next = `Each trace in the sample is scored ${rule.quiet_seconds} s after its last span arrives.`;
    return (
      <EmptyState
        icon={Hourglass}
        title="No scores in this range yet"
        description={rule.paused ? "Resume the rule to score new traces." : next}
      />
    );
  }
  const head = (
    <>
      <Th className="w-18">Score</Th>
      <Th>Trace</Th>
      <Th from="md" className="w-1/3">
        Weakest
      </Th>
      <Th from="sm" numeric className="w-32">
        Began
      </Th>
    </>
  );
  return (
    <section ref={list} aria-label="Lowest-scored traces">
      <PaneHeader title="Lowest-scored traces">
        {bucket >= 0 && (
          <Button
            size="sm"
            variant="ghost"
            icon={X}
            title="Show the whole range"
            onClick={() => update({ bucket: undefined })}
          >
            {formatPeriod(start, start + scores.bucket_seconds * 1000)}
          </Button>
        )}
        <div className="ml-auto shrink-0 pr-2">
          <CheckField
            checked={answered === "true"}
            onChange={(event) => update({ answered: event.target.checked ? "true" : undefined })}
          >
            Hide failed runs
          </CheckField>
        </div>
      </PaneHeader>
      {lowest.length ? (
        <Table label="Lowest-scored traces" head={head}>
          {lowest.map((trace) => (
            <Row key={trace.trace_id} trace={trace} />
          ))}
        </Table>
      ) : (
        <EmptyState icon={CircleCheck} title="No trace of this period lost a mark" />
      )}
    </section>
  );
}

function Row({ trace }: { trace: Scores["lowest"][number] }) {
  const short = Object.entries(trace.scores)
    .flatMap(([key, score]) => (score === null || score === 1 ? [] : { key, score }))
    .toSorted((a, b) => a.score - b.score);
  const weakest = short.map(({ key, score }) => `${inWords(key)} ${formatScore(score)}`).join(" · ");
  const navigate = useNavigate();
  const page = { to: "/traces/$traceId", params: { traceId: trace.trace_id } } as const;
  return (
    <LinkedRow onOpen={() => navigate(page)}>
      <Td>
        <Badge tone={short.some(({ score }) => score < PASS_MARK) ? "danger" : "neutral"}>
          {formatScore(trace.score)}
        </Badge>
      </Td>
      <Td>
        <TwoLines under={trace.error ? <span className="text-danger">{trace.error}</span> : trace.output_preview}>
          <Link {...page} className="outline-none">
            {trace.input_preview ?? trace.trace_id}
          </Link>
        </TwoLines>
      </Td>
      <Td from="md">
        <TwoLines under={trace.reason}>{trace.error ? "The run failed" : weakest}</TwoLines>
      </Td>
      <Td from="sm" numeric>
        <span className="text-sm text-muted">
          <Time at={trace.timestamp} format={formatDayMinute} />
        </span>
      </Td>
    </LinkedRow>
  );
}
