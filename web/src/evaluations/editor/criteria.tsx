import clsx from "clsx";
import { Plus, Trash2 } from "lucide-react";
import { Button, IconButton } from "@/ui/button";
import { CONTROL, TextArea } from "@/ui/field";
import { Menu } from "@/ui/menu";
import { CRITERION_TYPES, type Setting } from "./criterion-types";
import { type Criterion, numberIn } from "./terms";

type Props = {
  value: Criterion[];
  onChange: (criteria: Criterion[]) => void;
  /** Criteria over an agent's traces are scored only when it is sampled. */
  sampling?: boolean;
  judged?: boolean;
  /** What an empty list means. */
  empty?: string;
};

const TYPES = Object.keys(CRITERION_TYPES) as Criterion["type"][];
const DEFAULTS_APPLY =
  "With none, answers are held to the defaults: an answer, its length, its latency and its tokens.";

export function CriteriaEditor({ value, onChange, sampling, judged = true, empty = DEFAULTS_APPLY }: Props) {
  function add(type: Criterion["type"]) {
    let key: string = type;
    for (let count = 2; value.some((other) => other.key === key); count++) key = `${type}_${count}`;
    onChange([...value, { type, key, config: {} }]);
  }
  function whyUnscored({ type }: Criterion) {
    if (type === "llm_judge" && !judged) return "Rules cannot score this. Choose a judge model.";
    return CRITERION_TYPES[type].samplingOnly && !sampling ? "Scored only when there are no scenarios." : undefined;
  }
  const items = TYPES.filter((type) => sampling || !CRITERION_TYPES[type].samplingOnly).map((type) => ({
    label: CRITERION_TYPES[type].label,
    hint: CRITERION_TYPES[type].hint,
    onSelect: () => add(type),
  }));
  return (
    <fieldset className="@container min-w-0 space-y-2">
      <legend className="mb-1 text-sm font-medium text-soft">Criteria</legend>
      {value.length ? (
        <ul className="divide-y rounded-lg border">
          {value.map((criterion, at) => (
            <Row
              // biome-ignore lint/suspicious/noArrayIndexKey: its own key is being typed
              key={at}
              criterion={criterion}
              unscored={whyUnscored(criterion)}
              onChange={(changed) => onChange(value.with(at, changed))}
              onRemove={() => onChange(value.toSpliced(at, 1))}
            />
          ))}
        </ul>
      ) : (
        <p className="text-sm text-muted">{empty}</p>
      )}
      <Menu
        label="Kinds of criterion"
        items={items}
        trigger={
          <Button size="sm" icon={Plus}>
            Add a criterion
          </Button>
        }
      />
    </fieldset>
  );
}

type RowProps = {
  criterion: Criterion;
  unscored?: string;
  onChange: (criterion: Criterion) => void;
  onRemove: () => void;
};

function Row({ criterion, unscored, onChange, onRemove }: RowProps) {
  const { label, hint, settings } = CRITERION_TYPES[criterion.type];
  const configure = (name: string, value: unknown) =>
    onChange({ ...criterion, config: { ...criterion.config, [name]: value ?? undefined } });
  return (
    <li className="grid grid-cols-[1fr_9rem_auto] items-center gap-x-2 gap-y-1.5 py-1.5 pr-1.5 pl-3 @xl:grid-cols-[8.5rem_1fr_9.5rem_auto]">
      <span className="font-medium">{label}</span>
      <div className="flex min-w-0 flex-wrap items-center gap-x-3 gap-y-1.5 @max-xl:order-1 @max-xl:col-span-full">
        {!settings.length && <span className="text-sm text-muted">{hint}</span>}
        {settings.map((setting) => (
          <SettingField
            key={setting.name}
            setting={setting}
            label={`${label}: ${setting.label}`}
            value={String(criterion.config[setting.name] ?? "")}
            onChange={(value) => configure(setting.name, value)}
          />
        ))}
        {unscored && <p className="w-full text-sm text-warning">{unscored}</p>}
      </div>
      <input
        aria-label={`${label}: Key`}
        title="Its key in results and reports"
        placeholder={criterion.type}
        spellCheck={false}
        value={criterion.key}
        onChange={(event) => onChange({ ...criterion, key: event.target.value })}
        className="h-7 min-w-0 rounded-md border border-transparent px-2 font-mono text-sm text-muted hover:border-line-strong focus:text-ink"
      />
      <IconButton icon={Trash2} label={`Remove ${criterion.key || criterion.type}`} onClick={onRemove} />
    </li>
  );
}

type FieldProps = { setting: Setting; label: string; value: string; onChange: (value: unknown) => void };

function SettingField({ setting: { unit, placeholder, required }, label, value, onChange }: FieldProps) {
  const field = { placeholder, required, value };
  if (!unit) return <TextArea label={label} {...field} onChange={(event) => onChange(event.target.value || null)} />;
  return (
    <span className="flex items-center gap-1.5">
      <input
        type="number"
        aria-label={`${label} (${unit})`}
        min={0}
        step="any"
        {...field}
        onChange={(event) => onChange(numberIn(event.target))}
        className={clsx(CONTROL, "h-7 max-w-22 px-2.5 tabular-nums")}
      />
      <span className="text-sm text-muted">{unit}</span>
    </span>
  );
}
