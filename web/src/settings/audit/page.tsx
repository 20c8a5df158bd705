import { useInfiniteQuery } from "@tanstack/react-query";
import { Lock, RefreshCw, ScrollText, SearchX } from "lucide-react";
import { useCan } from "@/api/console";
import { useUrlState } from "@/lib/search";
import { Button } from "@/ui/button";
import { Select } from "@/ui/field";
import { FilterBar, Page } from "@/ui/page";
import { SearchField } from "@/ui/search-field";
import { EmptyState, Loaded } from "@/ui/states";
import { Entries } from "./entries";
import { auditQuery, FILTERS } from "./queries";
import { ACTIONS, DOORS, OUTCOMES } from "./words";

const CHOICES = [
  { name: "action", label: "Permission", any: "Any permission", options: Object.entries(ACTIONS) },
  {
    name: "outcome",
    label: "Outcome",
    any: "Any outcome",
    options: Object.entries(OUTCOMES).map(([value, { label }]) => [value, label]),
  },
  { name: "door", label: "From", any: "From anywhere", options: Object.entries(DOORS) },
  {
    name: "minutes",
    label: "Period",
    any: "Any time",
    options: Object.entries({ 60: "Last hour", 1440: "Last 24 hours", 10080: "Last 7 days", 43200: "Last 30 days" }),
  },
];

export default function AuditPage() {
  if (useCan("manage_settings")) return <Log />;
  return (
    <Page title="Audit log">
      <EmptyState
        icon={Lock}
        title="Only admins read the audit log"
        description="It takes the permission manage_settings."
      />
    </Page>
  );
}

function Log() {
  const [search, update] = useUrlState();
  const query = useInfiniteQuery(auditQuery(search));
  const refresh = (
    <Button icon={RefreshCw} onClick={() => query.refetch()}>
      Refresh
    </Button>
  );
  const none = FILTERS.some((name) => search[name]) ? (
    <EmptyState icon={SearchX} title="No entry matches">
      <Button onClick={() => update(Object.fromEntries(FILTERS.map((name) => [name, undefined])))}>
        Clear the filters
      </Button>
    </EmptyState>
  ) : (
    <EmptyState
      icon={ScrollText}
      title="Nothing has been recorded yet"
      description="Sign-ins, changes to keys, agents and settings, runs, approvals and refusals appear here, with who and from where."
    />
  );
  return (
    <Page title="Audit log" actions={refresh}>
      <FilterBar>
        <SearchField
          label="Search the audit log"
          placeholder="A name, an id or an address"
          value={search.q ?? ""}
          onChange={(q) => update({ q: q || undefined }, { replace: true })}
        />
        {CHOICES.map(({ name, label, any, options }) => (
          <Select
            key={name}
            label={label}
            value={search[name] ?? ""}
            onChange={(event) => update({ [name]: event.target.value || undefined })}
          >
            <option value="">{any}</option>
            {options.map(([value, text]) => (
              <option key={value} value={value}>
                {text}
              </option>
            ))}
          </Select>
        ))}
      </FilterBar>
      <div className="relative flex min-h-0 flex-1 flex-col overflow-y-auto">
        <Loaded query={query}>
          {({ pages }) =>
            pages[0]?.entries.length ? <Entries entries={pages.flatMap((page) => page.entries)} /> : none
          }
        </Loaded>
        {query.hasNextPage && (
          <div className="p-3 text-center">
            <Button disabled={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
              Show older ones
            </Button>
          </div>
        )}
      </div>
    </Page>
  );
}
