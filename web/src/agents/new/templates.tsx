import { plural } from "@/lib/format";
import { AgentIcon } from "../identity";
import type { Template } from "../queries";

type Props = { templates: Template[]; chosen: string | undefined; onChoose: (slug: string | undefined) => void };

const BLANK = { name: "Blank", description: "No instructions and no tools. Write your own." };

export function Templates({ templates, chosen, onChoose }: Props) {
  const choices: (Partial<Template> & typeof BLANK)[] = [BLANK, ...templates];
  return (
    <fieldset aria-label="Templates" className="grid gap-2 sm:grid-cols-2">
      {choices.map(({ slug, name, description, preset_type, usage_count }) => (
        <button
          key={name}
          type="button"
          aria-pressed={slug === chosen}
          onClick={() => onChoose(slug)}
          className="flex gap-2.5 rounded-lg border bg-surface p-2.5 text-left hover:border-line-strong hover:bg-sunken aria-pressed:border-accent aria-pressed:bg-accent-wash"
        >
          <AgentIcon preset_type={preset_type} />
          <span className="min-w-0 flex-1">
            <span className="flex items-baseline justify-between gap-2 font-medium">
              {name}
              {usage_count ? (
                <span className="text-xs font-normal text-muted">Used {plural(usage_count, "time")}</span>
              ) : null}
            </span>
            <span className="block text-sm text-muted">{description}</span>
          </span>
        </button>
      ))}
    </fieldset>
  );
}
