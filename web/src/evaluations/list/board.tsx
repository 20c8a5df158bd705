import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { formatCount, plural } from "@/lib/format";
import { useStepping } from "@/lib/hotkeys";
import { useUrlState } from "@/lib/search";
import { Button } from "@/ui/button";
import { Loaded } from "@/ui/states";
import { Switch } from "@/ui/switch";
import { evaluationsQuery } from "../queries";
import { EvaluationCard } from "./card";
import { FirstEvaluation } from "./first-evaluation";
import { PooledTiles } from "./tiles";

const STEP = 50;
const MOST = 500;

/** The pooled tiles over the cards, of one agent or of all. */
export function EvaluationBoard({ agentId, action }: { agentId?: string; action?: ReactNode }) {
  const [search, update] = useUrlState();
  const [limit, setLimit] = useState(STEP);
  const archived = search.archived === "1" || search.archived === "true";
  const query = useQuery(evaluationsQuery({ agent_id: agentId, archived, limit }));
  const list = useStepping();
  return (
    <Loaded query={query}>
      {({ evaluations, total, archived_count, pooled }) => {
        if (!total && !archived_count) return <FirstEvaluation agentId={agentId} />;
        const left = total - evaluations.length;
        return (
          <div className="space-y-3">
            <PooledTiles pooled={pooled} />
            <div className="flex min-h-7 flex-wrap items-center gap-x-4 gap-y-2 pt-1 text-sm">
              <p className="flex-1 font-medium text-soft">{plural(total, "evaluation")}</p>
              {(archived_count > 0 || archived) && (
                // biome-ignore lint/a11y/noLabelWithoutControl: Switch renders the input
                <label className="flex items-center gap-2 text-soft">
                  <Switch checked={archived} onChange={() => update({ archived: archived ? undefined : "1" })} />
                  Show archived ({formatCount(archived_count)})
                </label>
              )}
              {action}
            </div>
            <ul
              ref={list}
              aria-label="Evaluations"
              className="grid grid-cols-[repeat(auto-fill,minmax(min(23rem,100%),1fr))] gap-3"
            >
              {evaluations.map((evaluation) => (
                <EvaluationCard key={evaluation.id} evaluation={evaluation} />
              ))}
            </ul>
            {left > 0 &&
              (limit < MOST ? (
                <Button onClick={() => setLimit(limit + STEP)}>Show more ({formatCount(left)} left)</Button>
              ) : (
                <p className="text-sm text-muted">Choose an agent to see the other {formatCount(left)}.</p>
              ))}
          </div>
        );
      }}
    </Loaded>
  );
}
