import { hashKey, useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import clsx from "clsx";
import { SearchX } from "lucide-react";
import { lazy, Suspense } from "react";
import { useUrlState } from "@/lib/search";
import { Button } from "@/ui/button";
import { Crumb } from "@/ui/crumb";
import { LiveIndicator } from "@/ui/live-indicator";
import { FilterBar, Page } from "@/ui/page";
import { SearchField } from "@/ui/search-field";
import { EmptyState, Loading } from "@/ui/states";
import { ConnectLink } from "../connect/link";
import { RecentRefusal } from "../connect/refusal";
import { ExportMenu } from "../export";
import { AddFilter, FilterChips } from "../filters/controls";
import { FIELDS, toTraceFilter } from "../filters/fields";
import { TimeRange } from "../filters/time-range";
import { ingestStatusQuery } from "../queries";
import { useAnsweredFilter } from "./live-list";
import { TraceTable } from "./table";

const ConnectGuide = lazy(() => import("../connect/guide"));

export default function TracesPage() {
  const [search, update] = useUrlState();
  const navigate = useNavigate();
  const filter = toTraceFilter(search);
  const answered = useAnsweredFilter(filter);
  const stale = hashKey([answered]) !== hashKey([filter]);
  const status = useQuery(ingestStatusQuery).data;

  if (status && (search.connect || !status.has_traces)) {
    const head = search.connect
      ? { title: "Connect an app", before: <Crumb to="/traces">Traces</Crumb> }
      : { title: "Traces", beside: <LiveIndicator /> };
    return (
      <Page {...head}>
        <Suspense fallback={<Loading />}>
          <ConnectGuide first={!search.connect} refusal={status.last_refusal} />
        </Suspense>
      </Page>
    );
  }

  const noMatch = (
    <EmptyState
      icon={SearchX}
      title="No traces match"
      description="Search finds whole words: end one with * to match its beginning, or put a phrase in quotes."
    >
      <Button onClick={() => navigate({ to: "/traces" })}>Clear the search and filters</Button>
    </EmptyState>
  );

  return (
    <Page
      title="Traces"
      beside={<LiveIndicator />}
      actions={
        <>
          {status?.last_refusal && <RecentRefusal refusal={status.last_refusal} />}
          <ConnectLink />
          <ExportMenu target={{ filter }} />
        </>
      }
    >
      <FilterBar>
        <SearchField
          label="Search traces"
          placeholder="Search prompts, answers, tool results or a trace id"
          value={search.q ?? ""}
          onChange={(q) => update({ q: q || undefined }, { replace: Boolean(search.q) })}
        />
        <TimeRange range={search} onChange={update} />
        <AddFilter fields={FIELDS} />
        <FilterChips fields={FIELDS} />
      </FilterBar>
      <div
        inert={stale}
        className={clsx("flex min-h-0 flex-1 flex-col", stale && "opacity-60 transition-opacity delay-200")}
      >
        <TraceTable
          key={hashKey([answered])}
          filter={answered}
          empty={Object.keys(answered).length ? noMatch : <Loading />}
        />
      </div>
    </Page>
  );
}
