import { useQuery } from "@tanstack/react-query";
import { ChevronLeft, ChevronRight, RefreshCw } from "lucide-react";
import { useEffect, useEffectEvent } from "react";
import type { Schemas } from "@/api/client";
import { formatCount } from "@/lib/format";
import { useUrlState } from "@/lib/search";
import { Badge } from "@/ui/badge";
import { Button, IconButton } from "@/ui/button";
import { FormError } from "@/ui/field";
import { RequestCard } from "../../requests/request-card";
import { waitingQuery } from "../queries";
import { useSteady } from "./steady";

type Waiting = Schemas["InputRequestList"];

const PER_PAGE = 6;
const SHOW_OUTCOME_MS = 1200;
const idsOf = (list: Waiting) => list.input_requests.map((request) => request.id);

/** The requests that wait for a person, newest first and a few at a time. With none it takes no room. */
export function Lane({ agentId }: { agentId?: string }) {
  const [search, update] = useUrlState();
  const page = Math.min(Math.max(Number.parseInt(search.waiting ?? "", 10) || 1, 1), 1_000_000);
  const { data, error } = useQuery(waitingQuery({ agent_id: agentId, page, per_page: PER_PAGE }));
  const turnTo = (to: number, replace = false) => update({ waiting: to > 1 ? String(to) : undefined }, { replace });

  const last = data ? Math.max(Math.ceil(data.meta.total / PER_PAGE), 1) : page;
  const turnBack = useEffectEvent(() => turnTo(last, true));
  useEffect(() => void (page > last && turnBack()), [page, last]);

  if (data) return <Cards key={data.meta.page} newest={data} last={last} turnTo={turnTo} />;
  return (
    error && (
      <div className="border-b p-4">
        <FormError error={new Error(`The waiting requests could not be loaded. ${error.message}`)} />
      </div>
    )
  );
}

function Cards({ newest, last, turnTo }: { newest: Waiting; last: number; turnTo: (page: number) => void }) {
  const { shown, holder, release } = useSteady(newest);
  const { page, total } = newest.meta;
  const first = (page - 1) * PER_PAGE;
  const allGone = shown !== newest && !idsOf(shown).some((id) => idsOf(newest).includes(id));
  const allSettled = allGone && total <= shown.meta.total - shown.input_requests.length;

  const moveOn = useEffectEvent(release);
  useEffect(() => {
    const timer = allSettled ? setTimeout(moveOn, SHOW_OUTCOME_MS) : undefined;
    return () => clearTimeout(timer);
  }, [allSettled]);

  if (!shown.input_requests.length) return null;
  return (
    <section aria-label="Needs input" className="space-y-2.5 border-b px-4 pt-2.5 pb-4">
      <div className="flex min-h-7 items-center gap-2">
        <h2 className="whitespace-nowrap font-semibold">Needs input</h2>
        <Badge tone="warning">{formatCount(total)}</Badge>
        {idsOf(shown).join() !== idsOf(newest).join() && (
          <Button size="sm" variant="ghost" icon={RefreshCw} onClick={release}>
            Update
          </Button>
        )}
        {last > 1 && (
          <div className="ml-auto flex items-center gap-1 text-sm text-muted tabular-nums">
            <span className="mr-1 whitespace-nowrap">
              {formatCount(first + 1)}–{formatCount(Math.min(first + PER_PAGE, total))}
            </span>
            <IconButton
              icon={ChevronLeft}
              label="Newer requests"
              disabled={page <= 1}
              onClick={() => turnTo(page - 1)}
            />
            <IconButton
              icon={ChevronRight}
              label="Older requests"
              disabled={page >= last}
              onClick={() => turnTo(page + 1)}
            />
            <Button variant="ghost" onClick={() => turnTo(page < last ? last : 1)}>
              {page < last ? "Oldest" : "Newest"}
            </Button>
          </div>
        )}
      </div>
      <div {...holder} className="grid grid-cols-[repeat(auto-fill,minmax(min(30rem,100%),1fr))] gap-3">
        {shown.input_requests.map((request) => (
          <RequestCard key={request.id} request={request} linkToRun />
        ))}
      </div>
    </section>
  );
}
