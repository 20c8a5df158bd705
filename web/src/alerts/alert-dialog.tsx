import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useConsole } from "@/api/console";
import { rulesQuery } from "@/evaluations/live/queries";
import { formatMinutes } from "@/lib/time";
import { facetsQuery } from "@/traces/queries";
import { Combobox } from "@/ui/combobox";
import { Dialog } from "@/ui/dialog";
import { CheckField, Field, Form, SelectField, Submit } from "@/ui/field";
import { type Alert, channelsQuery, useSaveAlert } from "./queries";

type Metric = Alert["condition"]["metric"];

/** `scale` turns what is typed into the API's unit. */
const METRICS: Record<Metric, { label: string; limit: string; usual: number; scale: number; max?: number }> = {
  error_rate: { label: "Error rate", limit: "Above (%)", usual: 5, scale: 1, max: 99.99 },
  p50_ms: { label: "Median latency", limit: "Above (seconds)", usual: 5, scale: 1000 },
  p95_ms: { label: "p95 latency", limit: "Above (seconds)", usual: 15, scale: 1000 },
  p99_ms: { label: "p99 latency", limit: "Above (seconds)", usual: 30, scale: 1000 },
  cost: { label: "Cost", limit: "Above (dollars)", usual: 10, scale: 1 },
  live_score: { label: "Live score", limit: "Below (0 to 1)", usual: 0.7, scale: 1, max: 1 },
};
const WINDOWS = [5, 15, 30, 60, 180, 360, 1440];
const FILTERS = [
  { name: "agent", label: "Agent", facet: "agents" },
  { name: "service", label: "Service", facet: "services" },
  { name: "environment", label: "Environment", facet: "environments" },
] as const;

export function AlertDialog({ alert, onClose }: { alert?: Alert; onClose: () => void }) {
  const saved = alert?.condition;
  const saving = useSaveAlert(alert?.id);
  const facets = useQuery(facetsQuery).data;
  const rules = useQuery({ ...rulesQuery, enabled: !useConsole().traces_only }).data ?? [];
  const [metric, setMetric] = useState<Metric>(saved?.metric ?? "error_rate");
  const [filters, setFilters] = useState({
    agent: saved?.agent,
    service: saved?.service,
    environment: saved?.environment,
  });
  const { limit, usual, scale, max } = METRICS[metric];
  const isScore = metric === "live_score";
  const minutes = saved?.window_minutes ?? 15;

  function save(values: FormData) {
    const condition = {
      metric,
      threshold: Number((Number(values.get("threshold")) * scale).toPrecision(12)),
      window_minutes: Number(values.get("window")),
      min_samples: Number(values.get("samples") ?? 1),
      ...filters,
      ...(isScore ? { agent: null, live_rule_id: String(values.get("rule")) } : { sources: saved?.sources }),
    };
    const channel_ids = values.has("chosen") ? values.getAll("channel").map(String) : null;
    saving.mutate({ name: String(values.get("name")), condition, channel_ids }, { onSuccess: onClose });
  }

  return (
    <Dialog title={alert ? `Edit ${alert.name}` : "New alert"} layout="wide" onClose={onClose}>
      <Form error={saving.error} onSubmit={save}>
        <Field
          label="Name"
          name="name"
          required
          maxLength={100}
          defaultValue={alert?.name}
          placeholder="Errors in production"
        />
        <div className="grid gap-3 sm:grid-cols-3">
          <SelectField label="Figure" value={metric} onChange={(event) => setMetric(event.target.value as Metric)}>
            {Object.entries(METRICS).map(([value, { label }]) => (
              <option key={value} value={value} disabled={value === "live_score" && !rules.length}>
                {label}
              </option>
            ))}
          </SelectField>
          <Field
            key={metric}
            label={limit}
            name="threshold"
            type="number"
            required
            min={0}
            max={max}
            step="any"
            defaultValue={saved?.metric === metric ? saved.threshold / scale : usual}
          />
          <SelectField label="In the last" name="window" defaultValue={minutes}>
            {[...new Set([...WINDOWS, minutes])]
              .sort((a, b) => a - b)
              .map((each) => (
                <option key={each} value={each}>
                  {formatMinutes(each)}
                </option>
              ))}
          </SelectField>
          {isScore && (
            <SelectField
              key={rules.length}
              label="Live scoring rule"
              name="rule"
              required
              defaultValue={saved?.live_rule_id ?? undefined}
            >
              {rules.map(({ id, name, agent }) => (
                <option key={id} value={id}>
                  {name} ({agent.name})
                </option>
              ))}
            </SelectField>
          )}
          {FILTERS.slice(isScore ? 1 : 0).map(({ name, label, facet }) => {
            const set = (text: string) => setFilters({ ...filters, [name]: text });
            return (
              <Combobox
                key={name}
                label={label}
                placeholder="All"
                text={filters[name] ?? ""}
                suggestions={(facets?.[facet] ?? []).map((each) => ({ name: each }))}
                onType={set}
                onChoose={set}
              />
            );
          })}
        </div>
        {metric !== "cost" && (
          <Field
            label={isScore ? "Fewest scored traces" : "Fewest requests"}
            hint="With fewer in the window it does not fire."
            name="samples"
            type="number"
            required
            min={1}
            defaultValue={saved?.min_samples ?? 10}
          />
        )}
        <Audience chosen={alert?.channel_ids} />
        <Submit disabled={saving.isPending} onCancel={onClose}>
          {alert ? "Save" : "Create alert"}
        </Submit>
      </Form>
    </Dialog>
  );
}

function Audience({ chosen }: { chosen?: string[] | null }) {
  const channels = useQuery(channelsQuery).data?.channels ?? [];
  const [isChosen, setIsChosen] = useState(!!chosen);
  if (!channels.length) return null;
  return (
    <fieldset aria-label="Channels" className="space-y-1.5">
      <CheckField name="chosen" checked={isChosen} onChange={() => setIsChosen(!isChosen)}>
        Tell only some channels, in place of all that take alerts
      </CheckField>
      {isChosen && (
        <div className="flex flex-wrap gap-x-4 gap-y-1.5 pl-5.5">
          {channels.map(({ id, name }) => (
            <CheckField key={id} name="channel" value={id} defaultChecked={chosen?.includes(id)}>
              {name}
            </CheckField>
          ))}
        </div>
      )}
    </fieldset>
  );
}
