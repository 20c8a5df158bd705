import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Columns2, X } from "lucide-react";
import type { Schemas } from "@/api/client";
import { useConsole } from "@/api/console";
import { formatDuration } from "@/lib/format";
import { useUrlState } from "@/lib/search";
import { Badge } from "@/ui/badge";
import { buttonStyle, IconButton } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Value } from "@/ui/code";
import { KeyValues } from "@/ui/key-values";
import { Group, PaneHeader } from "@/ui/page";
import { Loaded } from "@/ui/states";
import { type Tab, Tabs } from "@/ui/tabs";
import { CostWorking } from "../cost";
import { type Span, spanQuery, type Trace } from "../queries";
import { describeTokens } from "../tokens";
import { Attributes } from "./attributes";
import { MessageList } from "./conversation/message-list";
import { Unpriced } from "./trace-panel";

type SpanDetail = Schemas["SpanDetail"];

export function SpanPanel({ trace, span, onClose }: { trace: Trace; span: Span; onClose: () => void }) {
  const [search, update] = useUrlState();
  const { traces_only } = useConsole();
  const query = useQuery(spanQuery(trace.trace_id, span.span_id));
  return (
    <section aria-label="Span" className="flex min-h-0 flex-1 flex-col border-t">
      <PaneHeader title={span.name}>
        <Badge tone={span.status === "error" ? "danger" : "neutral"}>{span.type}</Badge>
        <span className="ml-auto whitespace-nowrap tabular-nums">
          {formatDuration(span.duration)}, from {formatDuration(span.start)}
        </span>
        {span.type === "llm" && !traces_only && (
          <Link
            to="/playground"
            search={{ trace: trace.trace_id, span: span.span_id }}
            aria-label="Open in the playground"
            title="Edit this call and run it again on two models"
            className={buttonStyle({ size: "sm" })}
          >
            <Columns2 />
            <span className="max-sm:hidden">Playground</span>
          </Link>
        )}
        <IconButton size="sm" icon={X} label="Close the span" onClick={onClose} />
      </PaneHeader>
      <Loaded query={query}>
        {(detail) => (
          <Tabs
            key={detail.span_id}
            fill
            label="Span details"
            tabs={tabsOf(trace, span, detail)}
            value={search.tab}
            onChange={(tab) => update({ tab }, { replace: true })}
          />
        )}
      </Loaded>
    </section>
  );
}

/** Only the tabs that have something to show. Cost comes from `span`, which follows price changes. */
function tabsOf(trace: Trace, span: Span, detail: SpanDetail): Tab[] {
  const call = trace.tool_calls.find((one) => one.span_id === span.span_id);
  const events = detail.events ?? [];
  const hasContent = detail.error || call || detail.input.length > 0 || detail.output.length > 0;
  const tabs: (Tab | false)[] = [
    Boolean(hasContent) && {
      value: "content",
      label: "Input and output",
      content: <Content span={detail} call={call} />,
    },
    {
      value: "attributes",
      label: "Attributes",
      count: Object.keys(detail.attributes ?? {}).length,
      content: <Raw span={detail} />,
    },
    events.length > 0 && {
      value: "events",
      label: "Events",
      count: events.length,
      content: <Events events={events} />,
    },
    Boolean(span.tokens || span.cost_source) && { value: "cost", label: "Cost", content: <Usage span={span} /> },
  ];
  return tabs.filter((tab) => tab !== false);
}

function Content({ span, call }: { span: SpanDetail; call: Schemas["TraceDetail"]["tool_calls"][number] | undefined }) {
  const hasInput = call ? call.arguments !== null : span.input.length > 0;
  const hasOutput = call ? call.result !== null : span.output.length > 0;
  return (
    <>
      {span.error && (
        <Callout tone="danger" title="This span failed">
          <Value value={span.error} />
        </Callout>
      )}
      {hasInput && (
        <Group title="Input">{call ? <Value value={call.arguments} /> : <MessageList messages={span.input} />}</Group>
      )}
      {hasOutput && (
        <Group title="Output">{call ? <Value value={call.result} /> : <MessageList messages={span.output} />}</Group>
      )}
      {!span.error && !hasInput && !hasOutput && (
        <p className="text-muted">This call’s arguments and result were not recorded.</p>
      )}
    </>
  );
}

function Raw({ span }: { span: SpanDetail }) {
  const { span_id, parent_span_id, scope, attributes, resource_attributes, links } = span;
  const groups = Object.entries({ Attributes: attributes ?? {}, Resource: resource_attributes });
  return (
    <>
      {groups.map(
        ([title, values]) =>
          Object.keys(values).length > 0 && (
            <Group key={title} title={title}>
              <Attributes values={values} />
            </Group>
          ),
      )}
      <Group title="Span">
        <KeyValues values={{ span_id, parent_span_id, scope, ...(links.length > 0 && { links }) }} />
      </Group>
    </>
  );
}

function Events({ events }: { events: Schemas["SpanEvent"][] }) {
  return events.map((event, index) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: events have no id and never move
    <Group key={index} title={`${event.name} at ${formatDuration(event.start)}`}>
      {Object.keys(event.attributes).length > 0 && <KeyValues values={event.attributes} />}
    </Group>
  ));
}

function Usage({ span }: { span: Span }) {
  return (
    <div className="space-y-3">
      {span.tokens && <p className="tabular-nums">{describeTokens(span.tokens)}</p>}
      <Unpriced models={span.cost_source === "unpriced" && span.model ? [span.model] : []} />
      <CostWorking spans={[span]} />
    </div>
  );
}
