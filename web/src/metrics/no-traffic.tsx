import { Link } from "@tanstack/react-router";
import { ChartNoAxesCombined } from "lucide-react";
import { useConsole } from "@/api/console";
import { useUrlState } from "@/lib/search";
import { formatMinutes } from "@/lib/time";
import { ConnectLink } from "@/traces/connect/link";
import { environmentSnippet } from "@/traces/connect/recipes";
import { activeFilters } from "@/traces/filters/fields";
import { Button, buttonStyle } from "@/ui/button";
import { Snippet } from "@/ui/code";
import { EmptyState } from "@/ui/states";
import { SCOPE_FIELDS } from "./controls";
import type { Report } from "./queries";

export function NoTraffic({ report }: { report: Report }) {
  const [search, update] = useUrlState();
  const { base_url, needs_key } = useConsole();
  const period = `the last ${formatMinutes(report.window_minutes)}`;
  const wider = report.window_minutes < 7 * 1440 && (
    <Button onClick={() => update({ range: "7d", hours: undefined })}>Look at 7 days</Button>
  );

  if (report.agent || activeFilters(search, SCOPE_FIELDS).length) {
    return (
      <EmptyState
        icon={ChartNoAxesCombined}
        title="No traffic matches"
        description={`No run in ${period} passes these filters.`}
      >
        <Link to="/metrics" search={{ range: search.range, hours: search.hours }} className={buttonStyle()}>
          Clear the filters
        </Link>
        {wider}
      </EmptyState>
    );
  }
  return (
    <EmptyState
      icon={ChartNoAxesCombined}
      title="No traffic yet"
      description={`Nothing ran in ${period}. Run an agent, or point your app’s telemetry at this console.`}
    >
      <Snippet code={environmentSnippet(base_url, needs_key ? "YOUR_API_KEY" : null)} />
      <ConnectLink />
      {wider}
    </EmptyState>
  );
}
