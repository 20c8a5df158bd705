import type { Search } from "@/lib/search";
import type { Report } from "./queries";

/** The trace filter for exactly what a figure counted: the report's window and scope, narrowed by `more`. */
export type Drill = (more?: Search, bucket?: number) => Search;

export function drillInto(report: Report, { service, environment, release }: Search): Drill {
  return (more, bucket) => ({
    agent: report.agent ?? undefined,
    ...more,
    service,
    environment,
    release,
    source: report.sources.join(","),
    runs_only: "true",
    since: bucket ? report.series[bucket]?.ts : report.since,
    until: bucket === undefined ? report.until : (report.series[bucket + 1]?.ts ?? report.until),
  });
}
