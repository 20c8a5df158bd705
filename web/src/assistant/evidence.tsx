import clsx from "clsx";
import {
  ChartNoAxesCombined,
  CircleHelp,
  FlaskConical,
  GitCompareArrows,
  ListChecks,
  ListTree,
  type LucideIcon,
  TriangleAlert,
} from "lucide-react";
import type { Schemas } from "@/api/client";
import { formatDayMinute } from "@/lib/time";
import { Badge } from "@/ui/badge";
import { PathLink } from "@/ui/path-link";
import { Time } from "@/ui/time";

type Card = Schemas["EvidenceCard"];

const KINDS: Record<Card["kind"], [string, LucideIcon]> = {
  evaluation: ["Evaluation", FlaskConical],
  evaluation_run: ["Evaluation run", FlaskConical],
  result: ["Result", ListChecks],
  comparison: ["Comparison", GitCompareArrows],
  trace: ["Trace", ListTree],
  traces: ["Traces", ListTree],
  metrics: ["Metrics", ChartNoAxesCombined],
};

const DISCLOSURES = {
  weak_check: ["Weak check", TriangleAlert],
  provenance: ["Provenance", CircleHelp],
} as const;

/** What the answer was read from. The server makes these from the records, so the model cannot invent one. */
export function Evidence({ cards }: { cards: Card[] }) {
  return (
    <ul aria-label="Evidence" className="grid grid-cols-[repeat(auto-fit,minmax(min(19rem,100%),1fr))] gap-2">
      {cards.map((card) => (
        <EvidenceCard key={card.path + card.title + card.subtitle} card={card} />
      ))}
    </ul>
  );
}

function EvidenceCard({ card }: { card: Card }) {
  const { facts = [], disclosures = [] } = card;
  const [kind, Icon] = KINDS[card.kind];

  return (
    <li
      className={clsx(
        "relative flex min-w-0 flex-col rounded-lg border wrap-anywhere hover:border-line-strong hover:bg-sunken",
        card.kind === "evaluation_run" && "col-span-full",
      )}
    >
      <div className="flex-1 space-y-2 p-3">
        <div className="flex h-5 items-center gap-1.5 text-xs text-muted">
          <Icon className="size-3" />
          <span className="flex-1">
            {kind}
            {card.recorded_at && (
              <>
                {" · "}
                <Time at={card.recorded_at} format={formatDayMinute} />
              </>
            )}
          </span>
          {card.status === "passed" && <Badge tone="success">Passed</Badge>}
          {card.status === "failed" && <Badge tone="danger">Failed</Badge>}
        </div>
        <div>
          <PathLink path={card.path} className="card-link font-semibold">
            {card.title}
          </PathLink>
          {card.subtitle && <p className="text-sm text-muted">{card.subtitle}</p>}
        </div>
        {facts.length > 0 && (
          <dl className="flex flex-wrap gap-x-5 gap-y-1">
            {facts.map(({ label, value }) => (
              <div key={label}>
                <dt className="text-xs text-muted">{label}</dt>
                <dd className="text-sm font-medium tabular-nums">{value}</dd>
              </div>
            ))}
          </dl>
        )}
        {card.excerpt && (
          <blockquote dir="auto" className="line-clamp-4 whitespace-pre-wrap border-l-2 pl-2.5 text-sm text-soft">
            {card.excerpt}
          </blockquote>
        )}
      </div>
      {disclosures.length > 0 && (
        <div className="space-y-1 rounded-b-lg border-t bg-warning-wash px-3 py-2 text-sm text-soft">
          {disclosures.map((disclosure) => (
            <Disclosure key={disclosure.code + disclosure.message} {...disclosure} />
          ))}
        </div>
      )}
    </li>
  );
}

function Disclosure({ kind, message }: Schemas["Disclosure"]) {
  const [label, Icon] = DISCLOSURES[kind];
  return (
    <p className="flex gap-1.5">
      <Icon className="mt-0.5 text-warning" />
      <span>
        <strong className="font-medium text-ink">{label}.</strong> {message}
      </span>
    </p>
  );
}
