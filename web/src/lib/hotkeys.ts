import { useEffect, useEffectEvent, useRef } from "react";

const KEEPS_ITS_KEYS = "input:not([type=checkbox]), textarea, select, [role=dialog], [role=alertdialog], [role=menu]";

/** Page-wide keys. Plain ones rest while someone types or a dialog is open; `mod+k` is Ctrl or ⌘ with K, anywhere. */
export function useHotkeys(handlers: Record<string, (() => void) | undefined>): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const mod = event.ctrlKey || event.metaKey;
    const handler = handlers[mod ? `mod+${event.key}` : event.key];
    if (!handler || event.altKey || event.defaultPrevented || event.isComposing) return;
    if (!mod && event.target instanceof Element && event.target.closest(KEEPS_ITS_KEYS)) return;
    if (event.key === " " && event.target instanceof HTMLButtonElement) return;
    event.preventDefault();
    handler();
  });
  useEffect(() => {
    window.addEventListener("keydown", onKeyDown);
    return () => window.removeEventListener("keydown", onKeyDown);
  }, []);
}

/** `j` and `k` step through the linked headings of the list of cards that gets this ref. */
export function useStepping<List extends HTMLElement = HTMLUListElement>(selector = "h2 a") {
  const list = useRef<List>(null);
  const step = (by: number) => () => {
    const links = [...(list.current?.querySelectorAll<HTMLElement>(selector) ?? [])];
    links[links.indexOf(document.activeElement as HTMLElement) + by]?.focus();
  };
  useHotkeys({ j: step(1), k: step(-1) });
  return list;
}

export const MOD_KEY = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";

export function submitOnModEnter(event: React.KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.nativeEvent.isComposing) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}
