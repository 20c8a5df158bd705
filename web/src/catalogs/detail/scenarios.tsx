import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Wrench } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Schemas } from "@/api/client";
import { formatCount, plural } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { Button } from "@/ui/button";
import { Loaded } from "@/ui/states";
import { type Catalog, type ScenarioSet, scenariosQuery } from "../queries";

const PAGE = 50;

/** `children` show under a set that has production-only scenarios. */
export function Scenarios({ catalog, set, children }: { catalog: Catalog; set: ScenarioSet; children: ReactNode }) {
  const query = useQuery({ ...scenariosQuery(catalog, set.id), placeholderData: keepPreviousData });
  const [shown, setShown] = useState(PAGE);
  return (
    <div className="border-t bg-sunken">
      {set.description && <p className="border-b px-4 py-2 text-soft sm:pl-9">{set.description}</p>}
      <Loaded query={query}>
        {(scenarios) => (
          <ul className="divide-y *:px-4 *:py-2 sm:*:pl-9">
            {scenarios.slice(0, shown).map((scenario) => (
              <Scenario key={scenario.id} scenario={scenario} />
            ))}
            {!scenarios.length && <li className="text-muted">It has no scenarios yet.</li>}
            {scenarios.length > shown && (
              <li>
                <Button size="sm" onClick={() => setShown(shown * 4)}>
                  Show more ({formatCount(scenarios.length - shown)} left)
                </Button>
              </li>
            )}
            {children && scenarios.some(({ production_only }) => production_only) && <li>{children}</li>}
          </ul>
        )}
      </Loaded>
    </div>
  );
}

function Scenario({ scenario }: { scenario: Schemas["CatalogScenarioRow"] }) {
  const { key, prompt, notes, expectations, tags, follow_ups, history, stubs, production_only } = scenario;
  const turns = history.length + follow_ups.length;
  const marks = new Set([
    ...expectations.contains.map((pattern) => `contains “${pattern}”`),
    ...expectations.not_contains.map((pattern) => `does not contain “${pattern}”`),
    ...(turns ? [plural(turns + 1, "turn")] : []),
    ...(stubs.length ? [plural(stubs.length, "stub")] : []),
    ...tags.map((tag) => `#${tag}`),
  ]);
  return (
    <li className="grid gap-x-4 gap-y-0.5 sm:grid-cols-[11rem_minmax(0,1fr)]">
      <span title={key} className="truncate font-mono text-sm leading-5 text-muted">
        {key}
      </span>
      <div className="min-w-0 space-y-1">
        <p className="line-clamp-6 whitespace-pre-wrap">{prompt}</p>
        {notes && <p className="line-clamp-3 text-sm text-muted">{notes}</p>}
        <p className="flex flex-wrap gap-1 empty:hidden">
          {[...new Set(expectations.tools)].map((tool) => (
            <Badge key={tool} tone="accent" icon={Wrench}>
              {tool}
            </Badge>
          ))}
          {[...marks].map((mark) => (
            <Badge key={mark}>{mark}</Badge>
          ))}
          {production_only && <Badge tone="warning">Production only</Badge>}
        </p>
      </div>
    </li>
  );
}
