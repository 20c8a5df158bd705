import { Link } from "@tanstack/react-router";
import { Play } from "lucide-react";
import { useCan } from "@/api/console";
import { formatDuration } from "@/lib/format";
import { Button } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Field, Form } from "@/ui/field";
import { Section } from "@/ui/page";
import { type TargetTest, useTestTarget } from "./queries";

export function TryTarget({ agentId }: { agentId: string }) {
  const test = useTestTarget(agentId);
  if (!useCan("run_agents")) return null;
  return (
    <Section title="Test" description="Sends one message as an evaluation would, and waits for its spans.">
      <Form error={test.error} onSubmit={(form) => test.mutate(String(form.get("prompt")))}>
        <div className="grid grid-cols-[1fr_auto] items-end gap-2 [&>button]:h-8">
          <Field label="Message" name="prompt" required defaultValue="Hello" />
          <Button type="submit" icon={Play} disabled={test.isPending}>
            {test.isPending ? "Waiting…" : "Test"}
          </Button>
        </div>
      </Form>
      <div aria-live="polite" className="space-y-2">
        {test.data && <Outcome test={test.data} />}
      </div>
    </Section>
  );
}

function Outcome({ test }: { test: TargetTest }) {
  if (!test.ok) {
    return (
      <Callout tone="danger" title="The test failed">
        <p>{test.error}</p>
      </Callout>
    );
  }
  const tools = test.tools_called.length
    ? `It called ${[...new Set(test.tools_called)].join(", ")}`
    : "It called no tool";
  return (
    <>
      <Callout tone="success" title={`It answered in ${formatDuration(test.latency_ms ?? 0)}`}>
        <p dir="auto" className="line-clamp-6 whitespace-pre-wrap">
          {test.output.slice(0, 2000) || "The answer was empty."}
        </p>
        {test.traced && test.trace_id && (
          <p className="text-sm">
            {tools}
            {test.model && `, on ${test.model}`}.{" "}
            <Link to="/traces/$traceId" params={{ traceId: test.trace_id }} className="link">
              Open its trace
            </Link>
          </p>
        )}
      </Callout>
      {!test.traced && (
        <Callout tone="warning" title="None of its spans came back">
          <p>
            Evaluations can score its answers, but cannot see its tool calls, tokens or cost. Have it continue the trace
            in the <code>traceparent</code> header, and export its spans to this console.
          </p>
        </Callout>
      )}
    </>
  );
}
