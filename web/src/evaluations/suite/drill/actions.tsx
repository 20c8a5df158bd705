import { Pencil, Play } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api/console";
import { useUrlState } from "@/lib/search";
import { Button } from "@/ui/button";
import { Switch } from "@/ui/switch";
import { type Evaluation, placeOf, type Selection } from "../../queries";
import { type Row, type Run, useChangeScenario } from "../queries";
import { ScenarioEditor } from "./editor";

type Props = { evaluation: Evaluation; run: Run | undefined; row: Row; onRun?: (selection: Selection) => void };

export function ScenarioActions({ evaluation, run, row, onRun }: Props) {
  const [, update] = useUrlState();
  const mayEdit = [useCan("edit_evaluations"), useCan("replace_scenarios")].every(Boolean);
  const path = { evaluation_id: evaluation.id, scenario_id: row.scenario_id ?? "" };
  const change = useChangeScenario(path, false);
  const [editing, setEditing] = useState(false);
  if (!row.scenario_id) return <p className="text-sm text-muted">This scenario has left the suite since the run.</p>;

  const enabled = Boolean(change.isPending ? change.variables.enabled : row.enabled);
  const models = run?.terms.candidates.map(({ label }) => label);
  return (
    <div className="flex flex-wrap items-center gap-2">
      {onRun && (
        <Button icon={Play} disabled={!enabled} onClick={() => onRun({ keys: [row.key], models, ...placeOf(run) })}>
          {row.cells.length ? "Re-run scenario" : "Run scenario"}
        </Button>
      )}
      {mayEdit && (
        <Button icon={Pencil} onClick={() => setEditing(true)}>
          Edit
        </Button>
      )}
      {/* biome-ignore lint/a11y/noLabelWithoutControl: a Switch is an input */}
      <label
        title="Later runs leave out a scenario that is not enabled"
        className="ml-auto flex items-center gap-2 text-sm font-medium text-soft"
      >
        Enabled
        <Switch checked={enabled} disabled={!mayEdit} onChange={() => change.mutate({ enabled: !enabled })} />
      </label>
      {editing && (
        <ScenarioEditor
          path={path}
          onClose={() => setEditing(false)}
          onRenamed={(key) => row.cells.length === 0 && update({ scenario: key }, { replace: true })}
        />
      )}
    </div>
  );
}
