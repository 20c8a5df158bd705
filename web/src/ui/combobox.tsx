import * as Radix from "@radix-ui/react-popover";
import clsx from "clsx";
import { type KeyboardEvent, type ReactNode, useId, useState } from "react";
import { CONTROL, Labelled } from "./field";

export type Suggestion = { name: string; hint?: string };

const MOST_SHOWN = 100;

type Props = {
  label: string;
  hint?: ReactNode;
  placeholder?: string;
  text: string;
  suggestions: Suggestion[];
  onType: (text: string) => void;
  /** With a suggestion, or with the typed text on Enter and on leaving the field. */
  onChoose: (name: string) => void;
  onBackspaceAtStart?: () => void;
  /** What stands in the field before the text, such as chips. */
  children?: ReactNode;
};

/** A text field that suggests, and takes any text. Enter takes a suggestion only once the arrows have reached it. */
export function Combobox({ label, hint, placeholder, text, suggestions, children, ...on }: Props) {
  const id = useId();
  const [asked, setAsked] = useState(false);
  const [active, setActive] = useState(-1);
  const typed = text.trim().toLowerCase();
  const shown = suggestions.filter(({ name }) => name.toLowerCase().includes(typed)).slice(0, MOST_SHOWN);
  const open = asked && shown.length > 0;

  function show(list: boolean) {
    setAsked(list);
    setActive(-1);
  }
  function choose(name: string) {
    show(false);
    on.onChoose(name);
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing || event.ctrlKey || event.metaKey) return;
    if (event.key === "Backspace" && !text && !event.repeat) on.onBackspaceAtStart?.();
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    if (step === 0) return choose(shown[active]?.name ?? text);
    const next = active + step < 0 ? shown.length - 1 : (active + step) % Math.max(shown.length, 1);
    setAsked(true);
    setActive(next);
    document.getElementById(`${id}-${next}`)?.scrollIntoView({ block: "nearest" });
  }

  return (
    <Labelled id={id} label={label} hint={hint}>
      <Radix.Root open={open} onOpenChange={show}>
        <Radix.Anchor
          className={clsx(
            CONTROL,
            "flex min-h-8 flex-wrap items-center gap-1 p-0.75 -outline-offset-1 outline-accent has-[input:focus]:outline-2",
          )}
        >
          <input
            id={id}
            role="combobox"
            aria-autocomplete="list"
            aria-expanded={open}
            aria-controls={open ? `${id}-list` : undefined}
            aria-activedescendant={open && shown[active] ? `${id}-${active}` : undefined}
            aria-describedby={hint ? `${id}-hint` : undefined}
            autoComplete="off"
            autoCapitalize="off"
            spellCheck={false}
            placeholder={placeholder}
            value={text}
            onChange={(event) => {
              show(!event.target.value.endsWith(","));
              on.onType(event.target.value);
            }}
            onClick={() => show(true)}
            onBlur={() => choose(text)}
            onKeyDown={onKeyDown}
            className="order-last h-6 min-w-0 flex-1 basis-16 px-1.75 font-mono text-sm outline-none placeholder:font-sans placeholder:text-base"
          />
          {/* After the input, so that a dialog opens with its focus there and not on a chip's cross. */}
          {children}
        </Radix.Anchor>
        <Radix.Content
          id={`${id}-list`}
          role="listbox"
          aria-label={`Suggestions for ${label}`}
          align="start"
          sideOffset={4}
          collisionPadding={8}
          onOpenAutoFocus={keepFocus}
          onCloseAutoFocus={keepFocus}
          onInteractOutside={keepFocus}
          onMouseDown={keepFocus}
          className="floating max-h-60 w-(--radix-popover-trigger-width) overflow-y-auto p-1"
        >
          {shown.map(({ name, hint }, index) => (
            <button
              key={name}
              id={`${id}-${index}`}
              type="button"
              role="option"
              tabIndex={-1}
              aria-selected={index === active}
              onClick={() => choose(name)}
              className="flex h-7 w-full items-center gap-2.5 rounded-md px-2 text-left text-sm hover:bg-hover aria-selected:bg-pressed"
            >
              <span className="flex-1 truncate font-mono">{name}</span>
              {hint && <span className="text-muted">{hint}</span>}
            </button>
          ))}
        </Radix.Content>
      </Radix.Root>
    </Labelled>
  );
}

const keepFocus = (event: { preventDefault: () => void }) => event.preventDefault();
