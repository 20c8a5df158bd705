import clsx from "clsx";
import { useDeferredValue } from "react";
import { countUpTo } from "@/lib/collections";
import { useUrlState } from "@/lib/search";
import { PaneHeader } from "@/ui/page";
import { Segmented } from "@/ui/segmented";
import { BrowserPane } from "../frame/browser-pane";
import { Address } from "./address";
import { Controls } from "./controls";
import { Conversation } from "./conversation";
import { Details } from "./details";
import { Entries } from "./entries";
import { Lanes } from "./lanes";
import { type Playback, usePlayback } from "./playback";
import type { Timeline } from "./queries";
import type { Reel } from "./reel";

const PANE = "flex min-h-0 min-w-0 flex-col";
const VIEWS = [
  { value: "", label: "Conversation" },
  { value: "entries", label: "Entries" },
];

export function Player({ timeline: { session, recordings }, reel }: { timeline: Timeline; reel: Reel }) {
  const [search] = useUrlState();
  const playback = usePlayback(reel, search, session.is_under_way);
  const hasBrowser = recordings.length > 0;
  return (
    <div className="flex min-h-0 flex-1 flex-col overflow-y-auto">
      <Address playback={playback} />
      <Controls playback={playback} />
      <Lanes playback={playback} />
      <div className="grid grid-cols-1 lg:min-h-96 lg:flex-1 lg:grid-cols-[minmax(0,1fr)_minmax(20rem,33%)] lg:grid-rows-2">
        {hasBrowser && (
          <div className={clsx(PANE, "max-lg:h-[min(85vw,32rem)] max-lg:border-b lg:row-span-2 lg:border-r")}>
            <Browser playback={playback} recordings={recordings} />
          </div>
        )}
        <Panes playback={playback} hasBrowser={hasBrowser} />
      </div>
    </div>
  );
}

function Browser({ playback, recordings }: { playback: Playback; recordings: Timeline["recordings"] }) {
  const { axis } = playback.reel;
  const moment = playback.moment.use();
  // Nothing changes in an idle stretch, and following the clock through one would be a seek on every frame.
  const idle = axis.idleAt(moment);
  const playing = playback.playing.use() && !idle && moment < axis.end;
  return (
    <BrowserPane recordings={recordings} at={idle?.start ?? moment} playing={playing} speed={playback.speed.use()} />
  );
}

function Panes({ playback, hasBrowser }: { playback: Playback; hasBrowser: boolean }) {
  const { reel } = playback;
  const [{ view = "" }, update] = useUrlState();
  // The playhead keeps up with a drag, and the text follows when there is time.
  const step = useDeferredValue(playback.useCurrent());
  const index = step?.index ?? -1;
  return (
    <>
      <div
        className={clsx(
          PANE,
          "max-lg:h-64 max-lg:border-b",
          hasBrowser ? "border-b" : "lg:order-1 lg:row-span-2 lg:border-l",
        )}
      >
        <Details step={step} total={reel.steps.length} />
      </div>
      <div className={clsx(PANE, "max-lg:h-96", !hasBrowser && "lg:row-span-2")}>
        <PaneHeader title={view ? "All entries" : "So far"}>
          <span className="ml-auto flex">
            <Segmented
              label="View"
              value={view}
              options={VIEWS}
              onChange={(to) => update({ view: to || undefined }, { replace: true })}
            />
          </span>
        </PaneHeader>
        {view ? (
          <Entries playback={playback} current={index} />
        ) : (
          <Conversation reel={reel} count={countUpTo(reel.messages, index, (message) => message.index)} />
        )}
      </div>
    </>
  );
}
