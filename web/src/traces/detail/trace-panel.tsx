import { Link } from "@tanstack/react-router";
import { plural } from "@/lib/format";
import { Callout } from "@/ui/callout";
import { KeyValues } from "@/ui/key-values";
import { Group, PaneHeader } from "@/ui/page";
import { CostWorking } from "../cost";
import type { Trace } from "../queries";
import { describeTokens, totalTokens } from "../tokens";
import { Attributes } from "./attributes";
import { Notes } from "./feedback";

const hasKeys = (values: object) => Object.keys(values).length > 0;

/** What stands under the waterfall while no span is selected. */
export function TracePanel({ trace }: { trace: Trace }) {
  return (
    <section aria-label="About this trace" className="flex min-h-0 flex-1 flex-col border-t">
      <PaneHeader title="About this trace">
        <span className="ml-auto truncate pr-2">Select a span for its details</span>
      </PaneHeader>
      <div className="relative min-h-0 flex-1 overflow-y-auto p-4">
        <Group title="Feedback">
          <Notes trace={trace} />
        </Group>
        {trace.llm_calls > 0 && (
          <Group title={`Usage of ${plural(trace.llm_calls, "model call")}`}>
            {totalTokens(trace.tokens) !== null && <p className="tabular-nums">{describeTokens(trace.tokens)}</p>}
            <Unpriced models={trace.unpriced_models} />
            <CostWorking spans={trace.spans} />
          </Group>
        )}
        {hasKeys(trace.resource_attributes) && (
          <Group title="Resource">
            <Attributes values={trace.resource_attributes} />
          </Group>
        )}
        {hasKeys(trace.sdk_info) && (
          <Group title="Sent by">
            <KeyValues values={trace.sdk_info} />
          </Group>
        )}
      </div>
    </section>
  );
}

export function Unpriced({ models }: { models: string[] }) {
  if (!models.length) return null;
  return (
    <Callout tone="warning" title="The cost leaves out calls that have no price">
      {models.map((model) => (
        <p key={model}>
          <Link to="/settings/prices" search={{ model }} className="link">
            Set a price for {model}
          </Link>
        </p>
      ))}
    </Callout>
  );
}
