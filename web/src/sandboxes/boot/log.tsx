import { useQuery } from "@tanstack/react-query";
import { useLayoutEffect, useRef } from "react";
import { api, isMissing } from "@/api/client";
import { CopyButton } from "@/ui/copy-button";
import { Card, PaneHeader } from "@/ui/page";
import { ServerMessage } from "@/ui/server-message";
import { BOOT_POLL_MS, type BootStep, isBooting, READY_POLL_MS, type Sandbox } from "../queries";

const MOST_SHOWN = 256 * 1024;

type Tail = { text: string; next: number; isCut: boolean };

/** Reads on from where it was, and skips ahead in a log that has outgrown the page. */
async function readOn(sandbox_id: string, step: string, before: Tail, signal: AbortSignal): Promise<Tail> {
  const read = (offset: number) =>
    api.get("/api/sandboxes/{sandbox_id}/boot_log", {
      path: { sandbox_id },
      query: { step, offset, limit: MOST_SHOWN },
      signal,
    });
  try {
    const first = await read(before.next);
    if (first.size - before.next > MOST_SHOWN) {
      const last = await read(first.size - MOST_SHOWN);
      return { text: last.text, next: last.next_offset, isCut: true };
    }
    const text = before.text + first.text;
    return { text: text.slice(-MOST_SHOWN), next: first.next_offset, isCut: before.isCut || text.length > MOST_SHOWN };
  } catch (error) {
    if (isMissing(error as Error)) return before;
    throw error;
  }
}

export function StepLog({ sandbox, step }: { sandbox: Sandbox; step: BootStep }) {
  const queryKey = ["boot-logs", sandbox.id, step.name, step.started_at];
  const { data, error, refetch } = useQuery({
    queryKey,
    queryFn: ({ client, signal }) =>
      readOn(sandbox.id, step.name, client.getQueryData<Tail>(queryKey) ?? { text: "", next: 0, isCut: false }, signal),
    refetchInterval: isBooting(sandbox) ? BOOT_POLL_MS : sandbox.status === "ready" && READY_POLL_MS,
  });
  const box = useRef<HTMLPreElement>(null);
  const follows = useRef(true);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the last lines come as the step ends
  useLayoutEffect(() => void refetch(), [step.status]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: new text moves the end
  useLayoutEffect(() => {
    if (follows.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [data]);
  return (
    <Card>
      <PaneHeader title={step.name}>
        <span className="min-w-0 flex-1 truncate">
          {step.status === "failed" ? <ServerMessage text={step.detail ?? ""} /> : <code>{step.detail}</code>}
        </span>
        {data?.isCut && <span className="shrink-0">The end of a long log</span>}
        <CopyButton text={data?.text ?? ""} label="Copy the log" />
      </PaneHeader>
      {/* biome-ignore lint/a11y/useSemanticElements: a log is preformatted text */}
      <pre
        ref={box}
        role="region"
        aria-label={`Log of ${step.name}`}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
        tabIndex={0}
        onScroll={({ currentTarget: pre }) => {
          follows.current = pre.scrollHeight - pre.scrollTop - pre.clientHeight < 24;
        }}
        className="max-h-[45vh] min-h-40 overflow-auto whitespace-pre-wrap p-3 font-mono text-sm wrap-anywhere"
      >
        {data?.text || (
          <span className="font-sans text-muted">{error?.message ?? (data && "It has printed nothing.")}</span>
        )}
      </pre>
    </Card>
  );
}
