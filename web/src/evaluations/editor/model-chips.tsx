import { useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { useState } from "react";
import { Combobox, type Suggestion } from "@/ui/combobox";
import { useCatalog, useProviderLabel } from "./catalog";
import { recordedModelsQuery } from "./queries";

type Props = {
  agentId: string;
  /** Whether each model replays scenarios, or selects recorded generations. */
  replayed: boolean;
  value: string[];
  onChange: (models: string[]) => void;
  placeholder?: string;
};

const REPLAYING = (
  <>
    Each one replays the scenarios. Finish a name that is not listed with Enter or a comma, and put its provider in
    front to be explicit: <code>ollama/qwen3:8b</code>.
  </>
);
const SAMPLING = "Each one selects the generations that the agent recorded under that name, often a dated one.";

export function ModelChips({ agentId, replayed, value, onChange, placeholder }: Props) {
  const [text, setText] = useState("");
  const catalog = useCatalog(agentId);
  const labelOf = useProviderLabel();
  const recorded = useQuery({ ...recordedModelsQuery(agentId), enabled: !replayed }).data ?? [];
  const suggestions: Suggestion[] = replayed
    ? catalog.map(({ label, provider }) => ({ name: label, hint: labelOf(provider) }))
    : recorded.map((name) => ({ name, hint: "recorded" }));

  function add(names: string[], rest = "") {
    const added = names.map((name) => name.trim()).filter(Boolean);
    if (added.length) onChange([...new Set([...value, ...added])]);
    setText(rest.trimStart());
  }
  function type(typed: string) {
    const names = typed.split(",");
    add(names.slice(0, -1), names.at(-1));
  }

  return (
    <Combobox
      label="Compare models"
      hint={replayed ? REPLAYING : SAMPLING}
      placeholder={
        value.length ? "" : (placeholder ?? (replayed ? "The agent’s own model" : "All its models together"))
      }
      text={text}
      suggestions={suggestions.filter(({ name }) => !value.includes(name))}
      onType={type}
      onChoose={(name) => add([name])}
      onBackspaceAtStart={() => value.length && onChange(value.slice(0, -1))}
    >
      {value.map((name) => (
        <span key={name} className="inline-flex h-6 max-w-full items-center rounded border bg-sunken pl-2">
          <span title={name} className="truncate font-mono text-sm">
            {name}
          </span>
          <button
            type="button"
            aria-label={`Remove ${name}`}
            onClick={() => onChange(value.filter((other) => other !== name))}
            className="grid size-6 shrink-0 place-items-center rounded text-muted hover:text-ink"
          >
            <X className="size-3" />
          </button>
        </span>
      ))}
    </Combobox>
  );
}
