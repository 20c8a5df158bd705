import { useState } from "react";
import { Field, SelectField } from "@/ui/field";
import type { Runner, RunnerState } from "./queries";

const OTHER = "other";
const MODELS: Record<Runner, { aliases: string[]; example: string }> = {
  claude_code: { aliases: ["sonnet", "opus", "haiku"], example: "claude-sonnet-4-5" },
  codex: { aliases: [], example: "A full model id" },
};

function useRemembered(name: string): [string, (value: string) => void] {
  const key = `pilothouse.code.${name}`;
  const [changed, setChanged] = useState<Record<string, string>>({});
  const remember = (value: string) => {
    localStorage.setItem(key, value);
    setChanged({ ...changed, [key]: value });
  };
  return [changed[key] ?? localStorage.getItem(key) ?? "", remember];
}

/** The runner, and each runner's model, as they were last chosen in this browser. */
export function useRunnerChoice(runners?: RunnerState[]) {
  const [named, setRunner] = useRemembered("runner");
  const hasCodex = !runners?.some((each) => each.runner === "codex" && each.code === "unsupported");
  const runner: Runner = named === "codex" && hasCodex ? "codex" : "claude_code";
  const [picked, pick] = useRemembered(`${runner}.model`);
  const [typed, type] = useRemembered(`${runner}.other`);
  return { runner, model: (picked === OTHER ? typed.trim() : picked) || null, setRunner, picked, pick, typed, type };
}

type Props = { choice: ReturnType<typeof useRunnerChoice>; runners: RunnerState[] };

export function RunnerFields({ choice, runners }: Props) {
  const offered = runners.filter((each) => each.code !== "unsupported" || each.runner === choice.runner);
  const { aliases, example } = MODELS[choice.runner];
  return (
    <div className="grid gap-3 sm:grid-cols-[repeat(auto-fit,minmax(12rem,1fr))]">
      {offered.length > 1 && (
        <SelectField label="Agent" value={choice.runner} onChange={(event) => choice.setRunner(event.target.value)}>
          {offered.map(({ runner, label }) => (
            <option key={runner} value={runner}>
              {label}
            </option>
          ))}
        </SelectField>
      )}
      <SelectField label="Model" value={choice.picked} onChange={(event) => choice.pick(event.target.value)}>
        <option value="">Its default</option>
        {aliases.map((alias) => (
          <option key={alias}>{alias}</option>
        ))}
        <option value={OTHER}>Other…</option>
      </SelectField>
      {choice.picked === OTHER && (
        <Field
          label="Model id"
          required
          maxLength={200}
          placeholder={example}
          value={choice.typed}
          onChange={(event) => choice.type(event.target.value)}
        />
      )}
    </div>
  );
}
