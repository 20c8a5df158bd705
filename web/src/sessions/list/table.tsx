import { Link, useNavigate } from "@tanstack/react-router";
import { Activity, AppWindow, FlaskConical, MessagesSquare } from "lucide-react";
import type { Schemas } from "@/api/client";
import { formatCount, NONE } from "@/lib/format";
import { useStepping } from "@/lib/hotkeys";
import { formatDayOrDate, formatSecond } from "@/lib/time";
import { NewActivity } from "@/runs/interactions/list/controls";
import { useSteady } from "@/runs/interactions/list/steady";
import { withoutDate, withoutMarks } from "@/traces/shorten";
import { Badge } from "@/ui/badge";
import { LinkedRow } from "@/ui/linked-row";
import { Table, Td, Th, TwoLines } from "@/ui/table";
import { Time } from "@/ui/time";

type Session = Schemas["SessionRow"];

const SOURCES = {
  dashboard: { icon: MessagesSquare, label: "Conversation" },
  reported: { icon: Activity, label: "From traces" },
  evaluation: { icon: FlaskConical, label: "Evaluation replay" },
  agent: { icon: AppWindow, label: "Recording" },
};

const HEAD = (
  <>
    <Th from="md" className="w-52">
      Agent
    </Th>
    <Th>Session</Th>
    <Th from="xl" className="w-44">
      Model
    </Th>
    <Th from="lg" numeric className="w-22">
      Messages
    </Th>
    <Th numeric className="w-24 sm:w-28">
      Last active
    </Th>
  </>
);

export function SessionTable({ page }: { page: Schemas["SessionList"] }) {
  const { shown, holder, release } = useSteady(page);
  const list = useStepping<HTMLDivElement>("a");
  return (
    <div {...holder}>
      {page.sessions[0]?.id !== shown.sessions[0]?.id && <NewActivity onShow={release} />}
      <div ref={list}>
        <Table label="Sessions" head={HEAD}>
          {shown.sessions.map((session) => (
            <Row key={`${session.kind} ${session.id}`} session={session} />
          ))}
        </Table>
      </div>
    </div>
  );
}

function Row({ session }: { session: Session }) {
  const navigate = useNavigate();
  const { id, kind, agent, outcome } = session;
  const replay =
    kind === "recording"
      ? ({ to: "/replay/$id", params: { id } } as const)
      : ({ to: "/replay/$kind/$id", params: { kind, id } } as const);
  const { icon: Icon, label } = SOURCES[session.reported ? "reported" : session.source];

  return (
    <LinkedRow onOpen={() => navigate(replay)}>
      <Td from="md">
        <div className="flex items-center gap-2.5">
          <span className="grid size-7 shrink-0 place-items-center rounded-md bg-hover text-muted">
            <Icon />
          </span>
          <div className="min-w-0">
            <TwoLines under={label}>
              {agent ? <span className="font-medium">{agent.name}</span> : <span className="text-muted">No agent</span>}
            </TwoLines>
          </div>
        </div>
      </Td>
      <Td>
        <Link {...replay} className="block scroll-mt-10 outline-none">
          <TwoLines
            under={
              <>
                <span className="font-medium text-soft md:hidden">{agent?.name ?? label} </span>
                {kind === "context" ? withoutMarks(session.preview) : session.preview}
              </>
            }
          >
            <span className="flex items-center gap-2">
              <span className="truncate">{session.title}</span>
              {outcome === "failed" && <Badge tone="danger">Failed</Badge>}
              {outcome === "passed" && <Badge tone="success">Passed</Badge>}
              {session.has_recording && kind !== "recording" && (
                <Badge icon={AppWindow} title="A browser plays in step with it">
                  <span className="max-sm:sr-only">Recorded</span>
                </Badge>
              )}
            </span>
          </TwoLines>
        </Link>
      </Td>
      <Td from="xl">
        <div title={session.model ?? undefined} className="truncate text-soft">
          {withoutDate(session.model ?? NONE)}
        </div>
      </Td>
      <Td from="lg" numeric>
        {formatCount(session.message_count)}
      </Td>
      <Td numeric>
        <TwoLines under={formatDayOrDate(session.last_activity_at)}>
          <Time at={session.last_activity_at} format={formatSecond} />
        </TwoLines>
      </Td>
    </LinkedRow>
  );
}
