import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Pause, Pencil, Play, Trash2 } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api/console";
import { plural } from "@/lib/format";
import { useUrlState } from "@/lib/search";
import { Badge } from "@/ui/badge";
import { Button, IconButton } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { ConfirmDialog } from "@/ui/dialog";
import { Segmented } from "@/ui/segmented";
import { ServerMessage } from "@/ui/server-message";
import { Loaded } from "@/ui/states";
import { Charts } from "./charts";
import { Lowest } from "./lowest";
import { type Rule, scoresQuery, useChangeRule, useDeleteRule } from "./queries";
import { inPercent, stateOf } from "./state";
import { Tiles } from "./tiles";

const RANGES = (["1h", "24h", "7d", "30d"] as const).map((value) => ({ value, label: value }));

export function RuleView({ rule }: { rule: Rule }) {
  const [search, update] = useUrlState();
  const allowed = useCan("edit_evaluations");
  const range = RANGES.find(({ value }) => value === search.range)?.value ?? "24h";
  const at = Date.parse(search.bucket ?? "");
  const answered = search.answered === "true";
  const query = useQuery(
    scoresQuery(rule.id, { range, answered, bucket: at ? new Date(at).toISOString() : undefined }),
  );
  const { label, tone } = stateOf(rule);

  return (
    <div className="relative min-h-0 min-w-0 flex-1 overflow-y-auto">
      <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-2 border-b px-4 py-3">
        <div className="min-w-0">
          <div className="flex items-center gap-2">
            <h2 className="truncate text-lg font-semibold">{rule.name}</h2>
            <Badge tone={tone}>{label}</Badge>
          </div>
          <p className="text-sm text-muted wrap-anywhere">
            {inPercent(rule.sample_rate)}% of the traces of{" "}
            <Link to="/agents/$agentId" params={{ agentId: rule.agent_id }} className="link">
              {rule.agent.name}
            </Link>
            , {rule.judge_model ? `judged by ${rule.judge_model}` : "scored by rules"}
          </p>
        </div>
        <div className="flex flex-wrap items-center gap-2">
          <Segmented
            label="Range"
            value={range}
            options={RANGES}
            onChange={(value) => update({ range: value, bucket: undefined })}
          />
          {allowed && <Controls rule={rule} />}
        </div>
      </div>
      {!rule.paused && (rule.today.capped || rule.problem) && <Trouble rule={rule} />}
      <Loaded query={query}>
        {(scores) => {
          const bucket = scores.times.findIndex((time) => Date.parse(time) === at);
          return (
            <>
              <Tiles rule={rule} scores={scores} />
              <Charts rule={rule} scores={scores} onOpen={(index) => update({ bucket: scores.times[index] })} />
              <Lowest rule={rule} scores={scores} bucket={bucket} />
            </>
          );
        }}
      </Loaded>
    </div>
  );
}

function Trouble({ rule: { today, problem } }: { rule: Rule }) {
  return (
    <div className="border-b p-4">
      {today.capped ? (
        <Callout tone="warning" title={`Today’s cap had no room for ${plural(today.refused, "call")} of the judge`}>
          <p>
            A call is sent only if the most that it could cost still fits. The other criteria go on, and the judge
            starts again at midnight UTC, or when you raise the cap.
          </p>
        </Callout>
      ) : (
        <Callout tone="danger" title="The judge’s last call gave no score">
          <p>
            <ServerMessage text={problem ?? ""} />
          </p>
        </Callout>
      )}
    </div>
  );
}

function Controls({ rule }: { rule: Rule }) {
  const [, update] = useUrlState();
  const change = useChangeRule(rule.id, false);
  const remove = useDeleteRule(rule.id);
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Button icon={rule.paused ? Play : Pause} onClick={() => change.mutate({ paused: !rule.paused })}>
        {rule.paused ? "Resume" : "Pause"}
      </Button>
      <IconButton icon={Pencil} label="Edit the rule" onClick={() => update({ rule: rule.id, dialog: "edit" })} />
      <IconButton icon={Trash2} label="Delete the rule" onClick={() => setAsking(true)} />
      {asking && (
        <ConfirmDialog
          title={`Delete ${rule.name}?`}
          description="Its charts go, and it scores no more traces. The scores that it gave stay on their traces."
          action="Delete"
          state={remove}
          onConfirm={() => remove.mutate()}
          onClose={() => setAsking(false)}
        />
      )}
    </>
  );
}
