import { Archive, ArchiveRestore, Pencil, Play, Settings2 } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api/console";
import { Button, IconButton } from "@/ui/button";
import { EvaluationSettings } from "../editor/settings";
import { SuiteEditor } from "../editor/suite-editor";
import { type Evaluation, useChangeEvaluation } from "../queries";

export function Commands({ evaluation, onRun }: { evaluation: Evaluation; onRun: () => void }) {
  const mayEdit = useCan("edit_evaluations");
  const mayReplace = useCan("replace_scenarios");
  const change = useChangeEvaluation(evaluation.id, false);
  const [editing, setEditing] = useState<"scenarios" | "settings" | null>(null);
  if (!mayEdit) return null;

  const archived = evaluation.archived_at !== null;
  const editor = { evaluation, onClose: () => setEditing(null) };
  return (
    <>
      <IconButton
        variant="secondary"
        icon={archived ? ArchiveRestore : Archive}
        label={archived ? "Unarchive" : "Archive"}
        disabled={change.isPending}
        onClick={() => change.mutate({ archived: !archived })}
      />
      <Button icon={Settings2} onClick={() => setEditing("settings")}>
        Settings
      </Button>
      {mayReplace && (
        <Button icon={Pencil} onClick={() => setEditing("scenarios")}>
          {evaluation.kind === "scenario" ? "Edit scenarios" : "Add scenarios"}
        </Button>
      )}
      <Button variant="primary" icon={Play} onClick={onRun}>
        Run
      </Button>
      {/* Closed, they keep what was typed. */}
      <EvaluationSettings {...editor} open={editing === "settings"} />
      <SuiteEditor {...editor} open={editing === "scenarios"} />
    </>
  );
}
