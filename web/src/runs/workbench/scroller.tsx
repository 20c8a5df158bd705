import { ArrowDown } from "lucide-react";
import { type ReactNode, useEffect, useLayoutEffect, useRef, useState } from "react";
import { IconButton } from "@/ui/button";

const NEAR_END = 24;

const isAtEnd = (box: HTMLElement) => box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END;

type Props = {
  /** The first message shown. When it changes, earlier ones have come in above what is being read. */
  first: unknown;
  /** Each new value is a message just sent, which brings the end into view. */
  sent: unknown;
  /** A run to bring into view, once its messages are there. */
  reveal: string | undefined;
  children: ReactNode;
};

/** Follows the conversation's end as it grows, until the reader scrolls away from it. */
export function Scroller({ first, sent, reveal, children }: Props) {
  const frame = useRef<HTMLElement>(null);
  const place = useRef({ following: true, top: 0, height: 0, room: 0 });
  const [away, setAway] = useState(false);

  useEffect(() => {
    const box = frame.current as HTMLElement;
    const observer = new ResizeObserver(() => {
      if (place.current.following) box.scrollTop = box.scrollHeight;
      Object.assign(place.current, { top: box.scrollTop, height: box.scrollHeight, room: box.clientHeight });
    });
    for (const watched of [box, ...box.children]) observer.observe(watched);
    return () => observer.disconnect();
  }, []);

  // biome-ignore lint/correctness/useExhaustiveDependencies: it runs when earlier messages come
  useLayoutEffect(() => {
    const box = frame.current as HTMLElement;
    box.scrollTop = place.current.top + box.scrollHeight - place.current.height;
  }, [first]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: it runs for each message sent
  useLayoutEffect(() => void (sent && toEnd()), [sent]);

  useLayoutEffect(() => {
    const turn = reveal && frame.current?.querySelector(`[data-run="${CSS.escape(reveal)}"]`);
    if (!turn) return;
    turn.scrollIntoView({ block: "start" });
    place.current.following = isAtEnd(frame.current as HTMLElement);
  }, [reveal]);

  function toEnd() {
    place.current.following = true;
    frame.current?.scrollTo({ top: frame.current.scrollHeight });
  }

  function noteScroll() {
    const box = frame.current as HTMLElement;
    // The browser scrolls too, when sizes change, and that is not the reader moving away.
    const resized = box.scrollHeight !== place.current.height || box.clientHeight !== place.current.room;
    const following = isAtEnd(box) || (resized && place.current.following);
    Object.assign(place.current, { following, top: box.scrollTop });
    setAway(!following);
  }

  return (
    <div className="relative flex min-h-0 flex-1 flex-col">
      <section
        ref={frame}
        aria-label="Conversation"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        onScroll={noteScroll}
        className="relative flex-1 overflow-y-auto px-4 [scrollbar-gutter:stable_both-edges] max-sm:px-3"
      >
        <div className="mx-auto flex min-h-full max-w-3xl flex-col pb-5">{children}</div>
      </section>
      {away && (
        <span className="absolute bottom-3 flex self-center rounded-md shadow-float">
          <IconButton variant="secondary" icon={ArrowDown} label="Go to the newest message" onClick={toEnd} />
        </span>
      )}
    </div>
  );
}
