import type { UseMutationResult } from "@tanstack/react-query";
import type { Schemas } from "@/api/client";
import { formatDuration, plural } from "@/lib/format";
import { Callout } from "@/ui/callout";
import { ServerMessage } from "@/ui/server-message";

const NAMED = 4;

type Test = UseMutationResult<Schemas["ProviderTest"], Error, Schemas["NewProviderKey"]>;

export function TestResult({ test: { data, error } }: { test: Test }) {
  const problem = error?.message ?? data?.error;
  return (
    <div role="status" className="empty:hidden">
      {problem && (
        <Callout tone="danger" title="The test failed">
          <p>
            <ServerMessage text={problem} />
          </p>
        </Callout>
      )}
      {data?.ok && (
        <Callout tone="success" title={`Connected in ${formatDuration(data.latency_ms)}`}>
          <p>{describeModels(data.models)}</p>
        </Callout>
      )}
    </div>
  );
}

function describeModels(models: string[]): string {
  if (!models.length) return "It lists no models yet.";
  return `${plural(models.length, "model")}: ${models.slice(0, NAMED).join(", ")}${models.length > NAMED ? "…" : ""}`;
}
