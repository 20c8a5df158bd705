import { useNavigate } from "@tanstack/react-router";
import clsx from "clsx";
import { ArrowLeft, Check, Pencil, SearchX, Undo2, X } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api/console";
import { useHotkeys } from "@/lib/hotkeys";
import { useUrlState } from "@/lib/search";
import { Kbd } from "@/ui/badge";
import { Button, IconButton } from "@/ui/button";
import { CheckField } from "@/ui/field";
import { PaneHeader } from "@/ui/page";
import { EmptyState } from "@/ui/states";
import type { Desk } from "./desk";
import { Detail, replayOf } from "./detail";
import { Editor } from "./editor";
import { NO_FILTERS } from "./filters";
import { StandingBadge } from "./marks";
import type { Review } from "./queries";
import { Rows } from "./rows";

const KEYS = [
  ["j k", "move"],
  ["a", "accept"],
  ["r", "reject or reconsider"],
  ["u", "undo a rejection"],
  ["e", "edit"],
  ["x", "select"],
  ["*", "select all or none"],
  ["A", "accept the selected"],
  ["p", "replay"],
] as const;

type Props = { review: Review; desk: Desk; onAcceptSelected?: () => void };

/** The list beside the candidate at hand. A narrow screen shows one of them. */
export function Panes({ review, desk, onAcceptSelected }: Props) {
  const navigate = useNavigate();
  const [, update] = useUrlState();
  const mayEdit = useCan("edit_evaluations");
  const mayAccept = useCan("replace_scenarios") && mayEdit;
  const [editedId, setEditedId] = useState<number>();
  const [isReading, setReading] = useState(false);

  // A filter, or someone else's decision, must not take away what is being typed.
  const edited = desk.candidates.find(({ id }) => id === editedId);
  const current = edited ?? desk.current;
  const openIds = desk.open.map(({ id }) => id);
  const ticked = openIds.filter((id) => desk.selected.has(id));
  const isAllTicked = ticked.length > 0 && ticked.length === openIds.length;
  const replay = current && replayOf({ review, candidate: current });

  const when = (allowed: boolean, act: () => unknown) => (allowed && !edited ? act : undefined);
  const state = current?.state;
  const accept = current && when(mayAccept && state === "proposed", () => desk.settle(current, "accepted"));
  const reject = current && when(mayEdit && state === "proposed", () => desk.settle(current, "rejected"));
  const reconsider = current && when(mayEdit && state === "rejected", () => desk.decide([current.id], "proposed"));
  const edit = current && when(state === "accepted" ? mayAccept : mayEdit, () => setEditedId(current.id));
  const move = (by: number) => when(true, () => desk.step(by));
  useHotkeys({
    j: move(1),
    k: move(-1),
    ArrowDown: move(1),
    ArrowUp: move(-1),
    Home: move(-Infinity),
    End: move(Infinity),
    a: accept,
    r: reject ?? reconsider,
    u: when(mayEdit, desk.undoRejection),
    e: edit,
    x: current && when(mayEdit, () => desk.select([current.id], !desk.selected.has(current.id))),
    "*": when(mayEdit, () => desk.select(openIds, !isAllTicked)),
    A: edited ? undefined : onAcceptSelected,
    p: replay && when(true, () => navigate(replay)),
    Escape: when(isReading, () => setReading(false)),
  });

  if (!current) {
    return (
      <EmptyState icon={SearchX} title="No candidate matches">
        <Button onClick={() => update(NO_FILTERS)}>Show them all</Button>
      </EmptyState>
    );
  }

  function open(id: number) {
    desk.setCursor(id);
    setReading(true);
  }

  return (
    <>
      <div className="flex min-h-0 flex-1">
        <div className={clsx("flex min-w-0 flex-1 flex-col md:border-r", (isReading || edited) && "max-md:hidden")}>
          <div className="flex h-9 shrink-0 items-center gap-3 border-b bg-sunken pr-2 pl-4 text-sm text-muted">
            {mayEdit && openIds.length > 0 ? (
              <CheckField checked={isAllTicked} onChange={() => desk.select(openIds, !isAllTicked)}>
                <span className="pl-0.5 whitespace-nowrap">
                  {ticked.length} of {openIds.length} open selected
                </span>
              </CheckField>
            ) : (
              `${desk.shown.length} shown`
            )}
            <span className="flex-1 truncate">
              {review.preselect_limit !== null && `At most ${review.preselect_limit} are selected for you`}
            </span>
            {mayEdit && ticked.length > 0 && (
              <Button variant="ghost" size="sm" icon={X} onClick={() => desk.rejectAll(ticked)}>
                Reject {ticked.length}
              </Button>
            )}
          </div>
          <Rows desk={desk} maySelect={mayEdit} onOpen={open} />
        </div>
        <section
          aria-label="The candidate"
          className={clsx("@container flex min-w-0 flex-1 flex-col", !(isReading || edited) && "max-md:hidden")}
        >
          <PaneHeader title={[`#${current.id}`, current.group].filter(Boolean).join(" · ")}>
            <span className="-order-1 -ml-2 flex md:hidden">
              <IconButton icon={ArrowLeft} label="Back to the list" size="sm" onClick={() => setReading(false)} />
            </span>
            <span className="flex @max-md:hidden">
              <StandingBadge candidate={current} />
            </span>
            <span className="ml-auto flex gap-1.5">
              {edit && (
                <Button size="sm" variant="ghost" icon={Pencil} onClick={edit}>
                  Edit
                </Button>
              )}
              {reconsider && (
                <Button size="sm" icon={Undo2} onClick={reconsider}>
                  Reconsider
                </Button>
              )}
              {reject && (
                <Button size="sm" icon={X} onClick={reject}>
                  Reject
                </Button>
              )}
              {accept && (
                <Button size="sm" icon={Check} onClick={accept}>
                  Accept
                </Button>
              )}
            </span>
          </PaneHeader>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
          <div key={current.id} tabIndex={0} className="relative min-h-0 flex-1 overflow-y-auto p-4">
            {edited ? (
              <Editor candidate={edited} submit={desk.submit} onClose={() => setEditedId(undefined)} />
            ) : (
              <Detail review={review} candidate={current} problem={desk.problems[current.id]} />
            )}
          </div>
        </section>
      </div>
      <p className="flex shrink-0 flex-wrap gap-x-4 gap-y-1 border-t px-4 py-1.5 text-sm text-muted max-md:hidden">
        {KEYS.filter(([key]) => (key === "p" ? review.exploration.recording_id : mayEdit || key === "j k")).map(
          ([keys, does]) => (
            <span key={keys} className="flex items-center gap-1">
              {keys.split(" ").map((key) => (
                <Kbd key={key}>{key}</Kbd>
              ))}
              {does}
            </span>
          ),
        )}
      </p>
    </>
  );
}
