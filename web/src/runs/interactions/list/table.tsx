import { Link, useNavigate } from "@tanstack/react-router";
import clsx from "clsx";
import { Activity, Bot } from "lucide-react";
import type { Schemas } from "@/api/client";
import { clamp } from "@/lib/collections";
import { formatCount, formatQuantity, NONE, plural } from "@/lib/format";
import { useHotkeys } from "@/lib/hotkeys";
import { formatDayOrDate, formatSecond } from "@/lib/time";
import { ReplayCell, ReplayHead } from "@/sessions/replay-link";
import { withoutDate, withoutMarks } from "@/traces/shorten";
import { LinkedRow } from "@/ui/linked-row";
import { Table, Td, Th, TwoLines } from "@/ui/table";
import { Time } from "@/ui/time";
import type { InteractionRow } from "../queries";
import { NewActivity } from "./controls";
import { useSteady } from "./steady";

const SOURCES = {
  platform: { icon: Bot, label: "Run here", style: "bg-accent-wash text-accent" },
  telemetry: { icon: Activity, label: "From traces", style: "bg-hover text-muted" },
};

const HEAD = (
  <>
    <Th from="md" className="w-52">
      Agent
    </Th>
    <Th>Latest exchange</Th>
    <Th from="xl" className="w-44">
      Model
    </Th>
    <Th from="lg" numeric className="w-22">
      Messages
    </Th>
    <Th from="lg" numeric className="w-20">
      Tokens
    </Th>
    <Th numeric className="w-24 sm:w-28">
      Last active
    </Th>
    <ReplayHead />
  </>
);

export function InteractionTable({ page }: { page: Schemas["InteractionList"] }) {
  const { shown, holder, release } = useSteady(page);

  // The cursor is real focus, so that Enter opens the row and a screen reader follows.
  function move(step: number) {
    const links = [...(holder.ref.current?.querySelectorAll<HTMLElement>("td:not(:last-child) a") ?? [])];
    const at = links.findIndex((link) => link.closest("tr")?.matches(":focus-within"));
    links[clamp(at < 0 ? 0 : at + step, 0, links.length - 1)]?.focus();
  }
  useHotkeys({ j: () => move(1), k: () => move(-1) });

  const [newest, top] = [page.interactions[0], shown.interactions[0]];
  return (
    <div {...holder}>
      {newest?.id !== top?.id && <NewActivity onShow={release} />}
      <Table label="Interactions" head={HEAD}>
        {shown.interactions.map((row) => (
          <Row key={row.id} row={row} />
        ))}
      </Table>
    </div>
  );
}

function Row({ row }: { row: InteractionRow }) {
  const navigate = useNavigate();
  const page = { to: "/interactions/$interactionId", params: { interactionId: row.id } } as const;
  const { icon: Icon, label, style } = SOURCES[row.source];
  const more = row.partial ? "+" : "";
  const answer = withoutMarks(row.preview.output);

  return (
    <LinkedRow onOpen={() => navigate(page)}>
      <Td from="md">
        <div className="flex items-center gap-2.5">
          <span
            role="img"
            aria-label={label}
            title={label}
            className={clsx("grid size-7 shrink-0 place-items-center rounded-md", style)}
          >
            <Icon />
          </span>
          <div className="min-w-0">
            <TwoLines under={row.action_name}>
              <span className="font-medium">{row.agent_name}</span>
            </TwoLines>
          </div>
        </div>
      </Td>
      <Td>
        <Link {...page} className="block scroll-mt-10 outline-none">
          <TwoLines
            under={
              <>
                <span className="font-medium text-soft md:hidden">{row.agent_name} </span>
                {answer}
              </>
            }
          >
            {row.preview.input || (
              <span className="text-muted">{row.message_count ? "No question on record" : "No messages yet"}</span>
            )}
          </TwoLines>
        </Link>
      </Td>
      <Td from="xl">
        <TwoLines under={row.generation_count > 0 && plural(row.generation_count, "generation")}>
          <span title={row.model ?? undefined} className="text-soft">
            {withoutDate(row.model ?? NONE)}
          </span>
        </TwoLines>
      </Td>
      <Td from="lg" numeric>
        {formatCount(row.message_count) + more}
      </Td>
      <Td from="lg" numeric>
        {row.tokens.total ? formatQuantity(row.tokens.total) + more : <span className="text-muted">{NONE}</span>}
      </Td>
      <Td numeric>
        <TwoLines under={formatDayOrDate(row.last_activity_at)}>
          <Time at={row.last_activity_at} format={formatSecond} />
        </TwoLines>
      </Td>
      <ReplayCell kind="context" id={row.id} />
    </LinkedRow>
  );
}
