import clsx from "clsx";
import { type RefObject, useEffect, useEffectEvent } from "react";
import { BASIC_TOOLS } from "../input/basic";
import { captureKeyboard } from "../input/keyboard";
import { capturePointer } from "../input/pointer";
import type { Session } from "./session";

const USUAL_VIEWPORT = { width: 1280, height: 720 };

export const takesInput = ({ may, picture, status }: Session): boolean =>
  picture === "current" && !status?.dialog && (may("input") || BASIC_TOOLS.some(may));

type Props = { session: Session; keys: RefObject<HTMLTextAreaElement | null>; onLeave: () => void };

/** The page's picture, as large as fits. Its box is exactly the picture, so a point in it scales to the viewport. */
export function Screen({ session, keys, onLeave }: Props) {
  const { canvas, relay, picture, status } = session;
  const { width, height } = status?.viewport ?? USUAL_VIEWPORT;
  const isActive = takesInput(session);
  const leave = useEffectEvent(onLeave);
  // Any input takes control, and a mouse that only passes by must not take it from the person it is meant for.
  const mayHover = useEffectEvent(() => status?.control === "mine");

  useEffect(() => {
    const field = keys.current;
    if (!isActive || !relay || !canvas.current || !field) return;
    const capture = new AbortController();
    const onPress = ({ pointerType, offsetX, offsetY }: PointerEvent) => {
      // An input method opens its list of candidates at the field.
      field.style.translate = `${offsetX}px ${offsetY}px`;
      // Under a finger, the focus would raise the keyboard at every tap.
      if (pointerType !== "touch") field.focus({ preventScroll: true });
    };
    capturePointer(canvas.current, { width, height }, { push: relay.push, onPress, mayHover }, capture.signal);
    captureKeyboard(field, relay.push, leave, capture.signal);
    return () => capture.abort();
  }, [isActive, relay, canvas, keys, width, height]);

  return (
    <div
      style={{ aspectRatio: width / height, width: `min(100cqw, 100cqh * ${width / height})` }}
      className={clsx("relative m-auto overflow-hidden ring-1 ring-line", picture === "none" && "invisible")}
    >
      <canvas
        ref={canvas}
        role="img"
        aria-label={picture === "current" ? "The agent's browser" : "The last picture, which is not live"}
        className={clsx(
          "absolute size-full",
          isActive && "touch-pinch-zoom",
          picture === "old" && "opacity-30 grayscale",
        )}
      />
      <textarea
        ref={keys}
        // It keeps the focus through a lost connection, so that the rest of a password is nobody's hotkeys.
        readOnly={!isActive}
        tabIndex={isActive ? 0 : -1}
        aria-hidden={!isActive}
        aria-label="Type into the page. Press Escape twice to leave."
        autoCapitalize="off"
        autoComplete="off"
        autoCorrect="off"
        spellCheck={false}
        className="peer pointer-events-none absolute size-px resize-none text-[16px] opacity-0"
      />
      {isActive && (
        <div className="pointer-events-none absolute inset-0 border-2 border-warning/50 peer-focus:border-accent-solid" />
      )}
    </div>
  );
}
