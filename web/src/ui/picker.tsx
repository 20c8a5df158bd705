import clsx from "clsx";
import { Check, type LucideIcon } from "lucide-react";
import { type KeyboardEvent, useEffect, useId, useRef, useState } from "react";

export type Choice = { label: string; icon?: LucideIcon; hint?: string; chosen?: boolean; onPick: () => void };

const MOST_SHOWN = 200;

type Props = {
  label: string;
  choices: Choice[];
  /** Choices made from the typed text itself, listed after those that match it. */
  fromText?: (text: string) => Choice[];
  empty?: string;
  large?: boolean;
};

/** A list to narrow by typing and pick from with the arrows and Enter. */
export function Picker({ label, choices, fromText, empty = "Nothing matches", large }: Props) {
  const id = useId();
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState("");
  const [active, setActive] = useState(0);
  useEffect(() => input.current?.focus(), []);

  const typed = text.trim();
  const matching = choices.filter((choice) => choice.label.toLowerCase().includes(typed.toLowerCase()));
  const shown = [...matching.slice(0, MOST_SHOWN), ...(typed && fromText ? fromText(typed) : [])];

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined || event.nativeEvent.isComposing) return;
    event.preventDefault();
    if (step === 0) return shown[active]?.onPick();
    const next = (active + step + shown.length) % Math.max(shown.length, 1);
    setActive(next);
    document.getElementById(`${id}-${next}`)?.scrollIntoView({ block: "nearest" });
  }

  return (
    <div>
      <input
        ref={input}
        role="combobox"
        aria-label={label}
        aria-expanded
        aria-controls={id}
        aria-activedescendant={shown[active] && `${id}-${active}`}
        placeholder={`${label}…`}
        value={text}
        onChange={(event) => {
          setText(event.target.value);
          setActive(0);
        }}
        onKeyDown={onKeyDown}
        className={clsx("w-full border-b outline-none", large ? "h-12 px-4 text-lg" : "h-9 px-3")}
      />
      <div
        id={id}
        role="listbox"
        aria-label={label}
        hidden={!shown.length}
        className="max-h-[min(26rem,55vh)] overflow-y-auto p-1"
      >
        {shown.map((choice, index) => (
          <button
            key={choice.label}
            id={`${id}-${index}`}
            type="button"
            role="option"
            tabIndex={-1}
            aria-selected={index === active}
            onClick={choice.onPick}
            onPointerMove={() => setActive(index)}
            className={clsx(
              "flex w-full items-center gap-2.5 rounded-md text-left aria-selected:bg-pressed",
              large ? "h-9 px-3" : "h-7 px-2",
            )}
          >
            {choice.icon && <choice.icon className="text-muted" />}
            <span className="flex-1 truncate">{choice.label}</span>
            {choice.hint && <span className="text-sm text-muted">{choice.hint}</span>}
            {choice.chosen && <Check className="text-accent" />}
          </button>
        ))}
      </div>
      {!shown.length && <p className="px-3 py-2.5 text-muted">{empty}</p>}
    </div>
  );
}
