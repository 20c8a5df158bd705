import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Gauge, Plus } from "lucide-react";
import { useCan } from "@/api/console";
import { useUrlState } from "@/lib/search";
import { Dot } from "@/ui/badge";
import { Button } from "@/ui/button";
import { Page } from "@/ui/page";
import { EmptyState, Loaded } from "@/ui/states";
import { RuleDialog } from "./form";
import { type Rule, rulesQuery } from "./queries";
import { RuleView } from "./rule";
import { stateOf } from "./state";

export default function LiveScoringPage() {
  const query = useQuery(rulesQuery);
  const [{ rule: chosen, agent, dialog }, update] = useUrlState();
  const allowed = useCan("edit_evaluations");
  const rules = query.data ?? [];
  const rule = rules.find(({ id, agent_id }) => (chosen ? id === chosen : agent_id === agent)) ?? rules[0];
  const add = allowed && (
    <Button variant="primary" icon={Plus} onClick={() => update({ dialog: "new" })}>
      New rule
    </Button>
  );

  return (
    <Page title="Live scoring" actions={rule && add}>
      <Loaded query={query}>
        {() =>
          rule ? (
            <div className="flex min-h-0 flex-1 max-lg:flex-col">
              {rules.length > 1 && <RuleList rules={rules} current={rule} />}
              <RuleView key={rule.id} rule={rule} />
            </div>
          ) : (
            <EmptyState
              icon={Gauge}
              title="Score your agents as they work"
              description="A rule scores a sample of one agent’s live traces, by rules or with a judge, and charts the scores. A judge keeps to a daily spending cap. Nothing runs until you make one."
            >
              {add}
            </EmptyState>
          )
        }
      </Loaded>
      {allowed && (dialog === "new" || (dialog === "edit" && rule)) && (
        <RuleDialog
          rule={dialog === "edit" ? rule : undefined}
          agentId={agent}
          onClose={() => update({ dialog: undefined }, { replace: true })}
          onSaved={({ id }) => update({ dialog: undefined, rule: id, bucket: undefined }, { replace: true })}
        />
      )}
    </Page>
  );
}

function RuleList({ rules, current }: { rules: Rule[]; current: Rule }) {
  const [{ range }] = useUrlState();
  return (
    <nav
      aria-label="Rules"
      data-pans
      className="flex shrink-0 gap-0.5 overflow-auto p-2 max-lg:border-b lg:w-60 lg:flex-col lg:border-r"
    >
      {rules.map((rule) => (
        <Link
          key={rule.id}
          to="/live-scoring"
          search={{ rule: rule.id, range }}
          data-current={rule === current || undefined}
          className="shrink-0 rounded-md px-2.5 py-1.5 hover:bg-hover data-current:bg-pressed max-lg:max-w-52"
        >
          <span className="flex items-center gap-2 font-medium">
            <Dot tone={stateOf(rule).tone} />
            <span className="truncate">{rule.name}</span>
          </span>
          <span className="block truncate pl-3.5 text-sm text-soft">
            {stateOf(rule).label} · {rule.agent.name}
          </span>
        </Link>
      ))}
    </nav>
  );
}
