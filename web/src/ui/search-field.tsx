import clsx from "clsx";
import { Search } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { useHotkeys } from "@/lib/hotkeys";
import { Kbd } from "./badge";
import { CONTROL } from "./field";

const PAUSE_MS = 250;

type Props = { label: string; placeholder: string; value: string; onChange: (value: string) => void };

/** Reports its text after a pause in typing, or on Enter. `/` focuses it. */
export function SearchField({ label, placeholder, value, onChange }: Props) {
  const input = useRef<HTMLInputElement>(null);
  const [draft, setDraft] = useState<string | null>(null);
  if (draft === value) setDraft(null);

  const report = useEffectEvent(onChange);
  useEffect(() => {
    if (draft === null) return;
    const timer = setTimeout(() => report(draft), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft]);
  useHotkeys({ "/": () => input.current?.select() });

  return (
    <search className="relative flex min-w-32 flex-1 items-center sm:min-w-64 sm:max-w-md">
      <Search className="pointer-events-none absolute left-2.5 text-muted" />
      <input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={placeholder}
        maxLength={2000}
        value={draft ?? value}
        onChange={(event) => setDraft(event.target.value)}
        onKeyDown={(event) => {
          if (event.nativeEvent.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
          event.preventDefault();
          if (draft !== null) onChange(draft);
          event.currentTarget.blur();
        }}
        className={clsx(CONTROL, "peer h-7 text-ellipsis pr-2 pl-8")}
      />
      <span className="pointer-events-none absolute right-1.5 hidden sm:peer-placeholder-shown:flex">
        <Kbd>/</Kbd>
      </span>
    </search>
  );
}
