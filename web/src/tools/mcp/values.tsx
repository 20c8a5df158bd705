import clsx from "clsx";
import { Plus, X } from "lucide-react";
import { Button, IconButton } from "@/ui/button";
import { CONTROL } from "@/ui/field";
import { SECRET } from "@/ui/secret";

/** A header or a variable. A saved one's value is never sent here, so an empty value keeps it. */
export type NamedValue = { id: number; name: string; value: string; saved?: boolean; example?: string };

export function changesOf(rows: NamedValue[], savedNames: string[]): Record<string, string | null> {
  const removed = savedNames.filter((name) => !rows.some((row) => row.saved && row.name === name));
  const typed = rows.filter((row) => (row.saved ? row.value : row.name.trim()));
  return Object.fromEntries([
    ...removed.map((name) => [name, null]),
    ...typed.map((row) => [row.name.trim(), row.value]),
  ]);
}

type Props = { noun: "Header" | "Variable"; rows: NamedValue[]; onChange: (rows: NamedValue[]) => void };

const INPUT = clsx(CONTROL, "h-8 px-2.5 font-mono text-sm");

export function NamedValues({ noun, rows, onChange }: Props) {
  const change = (id: number, changes: Partial<NamedValue>) =>
    onChange(rows.map((row) => (row.id === id ? { ...row, ...changes } : row)));
  const add = () => onChange([...rows, { id: Math.max(0, ...rows.map(({ id }) => id)) + 1, name: "", value: "" }]);
  return (
    <fieldset className="min-w-0 space-y-1.5">
      <legend className="text-sm font-medium text-soft">{noun}s</legend>
      {rows.map((row) => (
        <div key={row.id} className="flex items-center gap-1.5">
          <input
            aria-label={`${noun} name`}
            placeholder={noun === "Header" ? "Authorization" : "API_KEY"}
            value={row.name}
            readOnly={row.saved}
            required={row.value !== ""}
            onChange={(event) => change(row.id, { name: event.target.value })}
            className={INPUT}
          />
          <input
            type="password"
            autoComplete="new-password"
            {...SECRET}
            aria-label={`${noun} value`}
            placeholder={row.saved ? "Saved" : (row.example ?? "Value")}
            value={row.value}
            required={row.example !== undefined}
            onChange={(event) => change(row.id, { value: event.target.value })}
            className={INPUT}
          />
          <IconButton
            icon={X}
            label={`Remove ${row.name || `this ${noun.toLowerCase()}`}`}
            onClick={() => onChange(rows.filter(({ id }) => id !== row.id))}
          />
        </div>
      ))}
      <div className="flex items-center gap-2 text-sm text-muted">
        <Button size="sm" icon={Plus} onClick={add}>
          Add a {noun.toLowerCase()}
        </Button>
        Values are never shown again.
      </div>
    </fieldset>
  );
}
