import { Link, linkOptions } from "@tanstack/react-router";
import { CirclePlay } from "lucide-react";
import { buttonStyle } from "@/ui/button";
import { Td, Th } from "@/ui/table";

/** It opens at the moment `at`, or else at its start. */
type Session = { kind: "context" | "run" | "scenario_result"; id: string; at?: string };

export const replayLink = ({ kind, id, at }: Session) =>
  linkOptions({ to: "/replay/$kind/$id", params: { kind, id }, search: at ? { t: String(Date.parse(at)) } : {} });

/** A run that only a trace reported plays within its conversation. */
export const sessionOfRun = (id: string | null, run: { trace_id: string; created_at: string }): Session =>
  id ? { kind: "run", id } : { kind: "context", id: `trace-${run.trace_id}`, at: run.created_at };

export function ReplayButton(session: Session) {
  return (
    <Link {...replayLink(session)} className={buttonStyle()}>
      <CirclePlay />
      <span className="max-sm:sr-only">Replay</span>
    </Link>
  );
}

export function ReplayHead() {
  return (
    <Th className="w-12">
      <span className="sr-only">Replay</span>
    </Th>
  );
}

/** The last cell of a row. It stands above a link that covers the row. */
export function ReplayCell(session: Session) {
  return (
    <Td>
      <Link
        {...replayLink(session)}
        aria-label="Replay"
        title="Replay"
        className="relative z-1 -ml-1 grid size-7 place-items-center rounded-md text-muted hover:bg-hover hover:text-accent"
      >
        <CirclePlay />
      </Link>
    </Td>
  );
}
