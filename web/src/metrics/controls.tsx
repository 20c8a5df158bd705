import { Globe } from "lucide-react";
import { useUrlState } from "@/lib/search";
import { AddFilter } from "@/traces/filters/controls";
import { FIELDS } from "@/traces/filters/fields";
import { Badge } from "@/ui/badge";
import { Select } from "@/ui/field";
import { LiveIndicator } from "@/ui/live-indicator";
import { Segmented } from "@/ui/segmented";
import { REFRESH_SECONDS, type Report } from "./queries";

export const SCOPE_FIELDS = FIELDS.filter(({ key }) => ["service", "environment", "release", "source"].includes(key));

const RANGES = ["1h", "24h", "7d"].map((value) => ({ value, label: value }));

const bucketSize = (seconds: number) => (seconds < 3600 ? `${seconds / 60} min` : `${seconds / 3600} h`);

export function Controls({ report }: { report: Report | undefined }) {
  const [search, update] = useUrlState();
  const agents = new Set([
    ...(report?.all_agents.map(({ name }) => name) ?? []),
    ...(search.agent ? [search.agent] : []),
  ]);
  const custom = report?.range === "custom" ? [{ value: "custom", label: `${report.window_minutes / 60}h` }] : [];
  return (
    <>
      <Select
        label="Agent"
        value={search.agent ?? ""}
        onChange={(event) => update({ agent: event.target.value || undefined })}
      >
        <option value="">All agents</option>
        {[...agents].map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </Select>
      <AddFilter fields={SCOPE_FIELDS} />
      <Segmented
        label="Range"
        value={RANGES.find(({ value }) => value === search.range)?.value ?? report?.range ?? "24h"}
        options={[...RANGES, ...custom]}
        onChange={(range) => range !== "custom" && update({ range, hours: undefined })}
      />
      <span className="min-w-34 pl-1">
        <LiveIndicator
          detail={report && `${bucketSize(report.bucket_seconds)} buckets`}
          title={`Refreshed every ${REFRESH_SECONDS} seconds`}
        />
      </span>
    </>
  );
}

export function EnvironmentChip({ report }: { report: Report }) {
  if (!report.environment) return null;
  return (
    <span className="flex min-w-0 max-w-56">
      <Badge icon={Globe} title="The environment that most of this window’s traces report">
        {report.environment}
      </Badge>
    </span>
  );
}
