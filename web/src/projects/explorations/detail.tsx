import { Link } from "@tanstack/react-router";
import { CirclePlay } from "lucide-react";
import { Badge } from "@/ui/badge";
import { buttonStyle } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Group } from "@/ui/page";
import type { Candidate, Review } from "./queries";

type Props = { review: Review; candidate: Candidate };

const PROSE = "whitespace-pre-wrap wrap-anywhere";

export function Detail({ review, candidate, problem }: Props & { problem?: string }) {
  const { prompt, notes, expectations, missing_tools, scenario_key } = candidate;
  return (
    <>
      <div className="space-y-3">
        {problem && (
          <Callout tone="danger" title="It could not be accepted">
            <p>{problem}</p>
          </Callout>
        )}
        <p className={`text-lg font-medium ${PROSE}`}>{prompt}</p>
        {missing_tools.length > 0 && (
          <Callout tone="warning" title={`The agent has no ${missing_tools.join(", ")}`}>
            <p>Edit the tools that it expects, or accept it as a test of a tool that you mean to add.</p>
          </Callout>
        )}
      </div>
      <Group title="Rubric">
        <p className={notes ? PROSE : "text-muted"}>{notes ?? "None, so the judge has only the question to go by."}</p>
      </Group>
      <Entries title="Calls one of" entries={expectations.tools} missing={missing_tools} />
      <Entries title="Contains" entries={expectations.contains} />
      <Entries title="Does not contain" entries={expectations.not_contains} />
      {scenario_key && review.evaluation && (
        <Group title="Scenario">
          <Link
            to="/evaluations/$evaluationId"
            params={{ evaluationId: review.evaluation.id }}
            search={{ scenario: scenario_key }}
            className="link font-mono text-sm wrap-anywhere"
          >
            {scenario_key}
          </Link>
        </Group>
      )}
      <Provenance review={review} candidate={candidate} />
    </>
  );
}

function Entries({ title, entries, missing = [] }: { title: string; entries: string[]; missing?: string[] }) {
  if (entries.length === 0) return null;
  return (
    <Group title={title}>
      <div className="flex flex-wrap gap-1.5 font-mono">
        {entries.map((entry) => (
          <Badge key={entry} title={entry} tone={missing.includes(entry) ? "warning" : "neutral"}>
            {entry}
          </Badge>
        ))}
      </div>
    </Group>
  );
}

/** Where the replay shows this candidate being found. */
export function replayOf({ review, candidate }: Props) {
  const { recording_id, range } = candidate.provenance;
  if (!recording_id) return undefined;
  const { recording_started_at: start } = review;
  const t = range && start ? String(Date.parse(start) + range.from_ms) : undefined;
  return { to: "/replay/$id", params: { id: recording_id }, search: { t } } as const;
}

/** Addresses stay text: a model wrote them, and they may name a sandbox that has gone. */
function Provenance(props: Props) {
  const { urls, steps, screenshots, range } = props.candidate.provenance;
  const replay = replayOf(props);
  if (urls.length + steps.length + screenshots.length === 0 && !replay) return null;
  return (
    <section aria-label="How it was found" className="mt-5 border-t pt-4">
      <div className="flex items-center justify-between gap-3">
        <h3 className="font-medium">
          How it was found <span className="text-sm font-normal text-muted">· the judge never sees this</span>
        </h3>
        {replay && (
          <Link {...replay} className={buttonStyle({ size: "sm" })}>
            <CirclePlay />
            Replay{range && ` ${Math.max(1, Math.round((range.to_ms - range.from_ms) / 1000))} s`}
          </Link>
        )}
      </div>
      <Lines title="Pages" lines={urls} style="font-mono text-sm" />
      <Lines title="Steps" lines={steps} style="list-decimal pl-5 marker:text-muted" />
      <Lines title="Screenshots" lines={screenshots} style="font-mono text-sm" />
    </section>
  );
}

function Lines({ title, lines, style }: { title: string; lines: string[]; style: string }) {
  if (lines.length === 0) return null;
  return (
    <Group title={title}>
      <ol className={`space-y-0.5 text-soft wrap-anywhere ${style}`}>
        {lines.map((line, place) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a step may be taken twice, and the list never changes
          <li key={place}>{line}</li>
        ))}
      </ol>
    </Group>
  );
}
