import type { ReactNode } from "react";
import { plural } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { Value } from "@/ui/code";
import { Fold } from "@/ui/fold";
import { PlainText } from "@/ui/markdown";
import { ToolChip } from "../marks";
import type { Scenario } from "../queries";

const FOLD = { characters: 900, lines: 12 };

export const Text = ({ text }: { text: string }) => (
  <Fold text={text} size={FOLD}>
    {(shown) => <PlainText text={shown} />}
  </Fold>
);

// biome-ignore lint/suspicious/noArrayIndexKey: a turn's place is its identity
const inOrder = (nodes: ReactNode[]) => nodes.map((node, index) => <div key={index}>{node}</div>);

/** What the agent was given, and what was expected of it. */
export function Asked({ scenario }: { scenario: Scenario }) {
  const { history, follow_ups, answers, stubs, expectations } = scenario;
  const approvals = Object.entries(scenario.approvals);
  const chips = (names: string[]) =>
    names.length > 0 && (
      <div className="flex flex-wrap gap-1 pt-px">
        {[...new Set(names)].map((name) => (
          <ToolChip key={name} name={name} title={name} />
        ))}
      </div>
    );
  const terms: Record<string, ReactNode> = {
    "Calls one of": chips(expectations.tools),
    Contains: chips(expectations.contains),
    "Does not contain": chips(expectations.not_contains),
    Notes: scenario.notes && <Text text={scenario.notes} />,
    "Scripted answers": answers.length > 0 && inOrder(answers.map((text) => <Text key={text} text={text} />)),
    Approvals: approvals.length > 0 && (
      <div className="flex flex-wrap gap-1">
        {approvals.map(([tool, approved]) => (
          <Badge key={tool}>
            {approved ? "approves" : "declines"} {tool}
          </Badge>
        ))}
      </div>
    ),
    Stubs: stubs.length > 0 && (
      <details>
        <summary className="font-mono text-soft wrap-anywhere">
          {[...new Set(stubs.map(({ tool }) => tool))].join(", ")}
        </summary>
        <Value value={stubs} />
      </details>
    ),
  };
  const given = Object.entries(terms).filter(([, shown]) => shown);

  return (
    <div className="space-y-2.5">
      {history.length > 0 && (
        <details className="space-y-2">
          <summary className="text-sm text-muted">After {plural(history.length, "earlier turn")}</summary>
          {inOrder(history.map(({ role, content }) => turn(role === "user" ? "User" : "Agent", content)))}
        </details>
      )}
      <div className="rounded-lg border bg-sunken px-3 py-2 font-medium">
        <Text text={scenario.prompt} />
      </div>
      {inOrder(follow_ups.map((text) => turn("Then", text)))}
      {given.length > 0 && (
        <dl className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-4 gap-y-1.5 text-sm">
          {given.map(([name, shown]) => (
            <div key={name} className="contents">
              <dt className="text-muted">{name}</dt>
              <dd>{shown}</dd>
            </div>
          ))}
        </dl>
      )}
    </div>
  );
}

const turn = (speaker: string, text: string) => (
  <div className="rounded-lg border px-3 py-2">
    <p className="text-xs text-muted">{speaker}</p>
    <Text text={text} />
  </div>
);
