import { useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import { useEffect, useMemo } from "react";
import { FiringAlerts } from "@/alerts/firing";
import { onServerEvent } from "@/api/live";
import { useUrlState } from "@/lib/search";
import { FilterChips } from "@/traces/filters/controls";
import { activeFilters } from "@/traces/filters/fields";
import { FilterBar, Page } from "@/ui/page";
import { Loaded } from "@/ui/states";
import { Controls, EnvironmentChip, SCOPE_FIELDS } from "./controls";
import { drillInto } from "./drill";
import { NoTraffic } from "./no-traffic";
import { Panels } from "./panels";
import { metricsQuery, type Report } from "./queries";
import { Rails } from "./rails";
import { Signals } from "./signals";

export default function MetricsPage() {
  const [search] = useUrlState();
  const query = useQuery(metricsQuery(search));
  const { data, refetch } = query;
  const waiting = data?.totals.requests === 0;

  // Charts hold still between refreshes, but an empty page should fill as soon as traffic comes.
  useEffect(
    () => (waiting ? onServerEvent(({ type }) => type === "traces" && refetch({ cancelRefetch: false })) : undefined),
    [waiting, refetch],
  );

  return (
    <Page title="Metrics" beside={data && <EnvironmentChip report={data} />} actions={<Controls report={data} />}>
      <FiringAlerts />
      {activeFilters(search, SCOPE_FIELDS).length > 0 && (
        <FilterBar>
          <FilterChips fields={SCOPE_FIELDS} />
        </FilterBar>
      )}
      <Loaded query={query}>{(report) => <Dashboard report={report} stale={query.isPlaceholderData} />}</Loaded>
    </Page>
  );
}

function Dashboard({ report, stale }: { report: Report; stale: boolean }) {
  const [search] = useUrlState();
  const drill = useMemo(() => drillInto(report, search), [report, search]);
  if (!report.totals.requests) return <NoTraffic report={report} />;
  return (
    <div
      aria-busy={stale}
      className={clsx(
        "relative flex min-h-0 flex-1 overflow-y-auto max-xl:flex-col",
        stale && "opacity-60 transition-opacity delay-200",
      )}
    >
      <div className="flex min-w-0 flex-col xl:min-h-185 xl:flex-1">
        <Signals report={report} drill={drill} />
        <Panels report={report} drill={drill} />
      </div>
      <Rails report={report} drill={drill} />
    </div>
  );
}
