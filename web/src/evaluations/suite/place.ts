import { useRouter } from "@tanstack/react-router";
import { type UIEvent, useLayoutEffect, useRef } from "react";

const last = { entry: undefined as string | undefined, top: 0 };

/** Props for the page's scroller, so that Back from a trace or from the agent finds the run as it was left. */
export function usePlace() {
  const { history } = useRouter();
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (ref.current && last.entry === history.location.state.key) ref.current.scrollTop = last.top;
  }, [history]);
  const note = ({ currentTarget }: UIEvent) =>
    Object.assign(last, { entry: history.location.state.key, top: currentTarget.scrollTop });
  return { ref, onScroll: note, onClickCapture: note };
}
