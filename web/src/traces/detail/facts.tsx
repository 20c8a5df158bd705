import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { formatCount, formatDuration } from "@/lib/format";
import type { Search } from "@/lib/search";
import { FACT_LINK } from "@/ui/fact";
import { Time } from "@/ui/time";
import { TraceCost } from "../cost";
import type { Trace } from "../queries";
import { withoutDate } from "../shorten";
import { describeTokens, totalTokens } from "../tokens";

const AROUND_MS = 5 * 60_000;

/** What the trace is, in one strip. Each fact opens the traces that share it. */
export function Facts({ trace }: { trace: Trace }) {
  const began = Date.parse(trace.timestamp);
  const around = { since: new Date(began - AROUND_MS).toISOString(), until: new Date(began + AROUND_MS).toISOString() };
  const tokens = totalTokens(trace.tokens);
  const shared = {
    Agent: ["agent", trace.agent],
    Action: ["action", trace.action],
    Model: ["model", trace.model],
    Service: ["service", trace.service],
    Environment: ["environment", trace.environment],
    Release: ["release", trace.release],
    Source: ["source", trace.source],
    User: ["user", trace.user],
    Conversation: ["conversation", trace.conversation],
  } as const;

  return (
    <dl className="flex shrink-0 gap-x-5 overflow-x-auto border-b px-4 py-2.5">
      <Fact name="Began" search={around} title="Traces within five minutes of this one">
        <Time at={trace.timestamp} />
      </Fact>
      <Fact
        name="Duration"
        search={{ min_duration_ms: String(Math.floor(trace.duration_ms)) }}
        title="Traces at least this slow"
      >
        {formatDuration(trace.duration_ms)}
      </Fact>
      {trace.waiting_ms > 0 && <Fact name="Waited for a person">{formatDuration(trace.waiting_ms)}</Fact>}
      {tokens !== null && (
        <Fact name="Tokens" search={{ min_tokens: String(tokens) }} title={describeTokens(trace.tokens)}>
          {formatCount(tokens)}
        </Fact>
      )}
      <Fact name="Cost">
        <TraceCost trace={trace} focusable />
      </Fact>
      {Object.entries(shared).map(
        ([name, [key, value]]) =>
          value && (
            <Fact key={key} shrinks name={name} search={{ [key]: value }} title={`Traces with the ${key} ${value}`}>
              {key === "model" ? withoutDate(value) : value}
            </Fact>
          ),
      )}
    </dl>
  );
}

type FactProps = { name: string; search?: Search; title?: string; shrinks?: boolean; children: ReactNode };

function Fact({ name, search, title, shrinks, children }: FactProps) {
  return (
    <div className={shrinks ? "grid max-w-52 shrink-0 xl:shrink" : "shrink-0"}>
      <dt className="text-xs text-muted">{name}</dt>
      <dd className="grid grid-cols-1 font-medium">
        {search ? (
          <Link to="/traces" search={search} title={title} className={`block truncate ${FACT_LINK}`}>
            {children}
          </Link>
        ) : (
          children
        )}
      </dd>
    </div>
  );
}
