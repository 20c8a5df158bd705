import { type Search, useUrlState } from "@/lib/search";
import { Segmented } from "@/ui/segmented";

const WEEK = "168";
const WINDOWS = [
  { value: "24", label: "24h" },
  { value: WEEK, label: "7d" },
  { value: "720", label: "30d" },
  { value: "2160", label: "90d" },
];

export function useHours(): number {
  const [{ hours }] = useUrlState();
  return Math.round(Number(hours)) || Number(WEEK);
}

export function WindowControl() {
  const [, update] = useUrlState();
  return (
    <Segmented
      label="Range"
      value={String(useHours())}
      options={WINDOWS}
      onChange={(hours) => update({ hours: hours === WEEK ? undefined : hours })}
    />
  );
}

/** The trace filter for what a figure of this window counted. */
export const tracesSince = (since: string, more: Search): Search => ({ ...more, since, source: "app,workbench" });
