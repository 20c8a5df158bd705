import { useEffect, useEffectEvent, useRef } from "react";
import type { Grant } from "../sdk";
import { Controls, type Labels } from "./controls";
import { Overlay, type Problem } from "./overlays";
import { Screen } from "./screen";
import { useSession } from "./session";
import { Toolbar } from "./toolbar";

type Props = {
  /** With neither this nor a problem, the loader shows. */
  grant: Grant | undefined;
  problem?: Problem;
  labels: Labels;
  /** For a page that can get a new grant. It is called when a person asks, and with the code when access ends. */
  onRenew?: (code?: string) => void;
};

/** A run's live browser. It fills a parent that has a height, and otherwise takes the page's shape. */
export function Viewer({ grant, problem, labels, onRenew }: Props) {
  const session = useSession(grant);
  const whole = useRef<HTMLDivElement>(null);
  const keys = useRef<HTMLTextAreaElement>(null);
  const footer = useRef<HTMLDivElement>(null);
  const ending = session.connection.state === "ended" ? session.connection.code : undefined;
  const onEnded = useEffectEvent((code: string) => onRenew?.(code));
  useEffect(() => {
    if (ending) onEnded(ending);
  }, [ending]);

  const toggleFullScreen = () =>
    document.fullscreenElement ? document.exitFullscreen() : whole.current?.requestFullscreen();
  return (
    <div ref={whole} className="group/viewer flex min-h-0 min-w-0 flex-auto flex-col bg-surface">
      <Toolbar session={session} onKeyboard={() => keys.current?.focus()} onFullScreen={toggleFullScreen} />
      <div className="relative flex aspect-video min-h-0 w-full flex-auto bg-canvas [container-type:size]">
        <Screen session={session} keys={keys} onLeave={() => footer.current?.focus()} />
        <Overlay session={session} problem={problem} onRenew={onRenew && (() => onRenew())} />
      </div>
      <Controls session={session} labels={labels} hasProblem={problem !== undefined} footer={footer} />
    </div>
  );
}
