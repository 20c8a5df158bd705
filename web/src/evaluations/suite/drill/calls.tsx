import clsx from "clsx";
import { Value } from "@/ui/code";
import type { Result } from "../queries";

type Call = Result["tool_calls"][number];

/** Coloured against the expectation, as in the matrix. */
export function Calls({ calls, expected }: { calls: Call[]; expected: string[] }) {
  if (!calls.length) return <p className="text-muted">No tools called.</p>;
  return (
    <ol className="space-y-1.5">
      {calls.map((call, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a call's place is its identity
        <li key={index}>
          <p
            className={clsx(
              "font-mono font-semibold text-sm wrap-anywhere",
              call.error ? "text-danger" : expected.includes(call.name) ? "text-success" : "text-soft",
            )}
          >
            {call.name}
            {call.error && " ✗"}
          </p>
          {call.arguments != null && <Value value={call.arguments} />}
          {call.detail && (
            <div className={call.error ? "text-danger" : "text-muted"}>
              <Value value={call.detail} />
            </div>
          )}
        </li>
      ))}
    </ol>
  );
}
