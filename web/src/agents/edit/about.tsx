import { useQuery } from "@tanstack/react-query";
import { Bot } from "lucide-react";
import { IconButton } from "@/ui/button";
import { Field } from "@/ui/field";
import { PRESET_ICONS } from "../identity";
import { presetsQuery } from "../queries";
import type { Editor } from "./form";

export function AboutFields({ form, edit, locked }: Editor) {
  const presets = useQuery(presetsQuery).data ?? [];
  return (
    <div className="space-y-3">
      <div className="grid gap-3 sm:grid-cols-[1fr_2fr]">
        <Field
          label="Name"
          placeholder="Support"
          maxLength={100}
          value={form.name}
          readOnly={locked("name")}
          onChange={(event) => edit({ name: event.target.value })}
        />
        <Field
          label="Description"
          placeholder={locked("description") ? undefined : "What it is for, in a sentence"}
          maxLength={2000}
          value={form.description}
          readOnly={locked("description")}
          onChange={(event) => edit({ description: event.target.value })}
        />
      </div>
      {!locked("preset_type") && (
        <fieldset className="flex flex-wrap gap-0.5">
          <legend className="mb-1 text-sm font-medium text-soft">Icon</legend>
          <IconButton
            icon={Bot}
            label="General"
            aria-pressed={!form.preset_type}
            onClick={() => edit({ preset_type: null })}
          />
          {presets.map(({ id, name }) => (
            <IconButton
              key={id}
              icon={PRESET_ICONS[id]}
              label={name}
              aria-pressed={form.preset_type === id}
              onClick={() => edit({ preset_type: id })}
            />
          ))}
        </fieldset>
      )}
    </div>
  );
}
