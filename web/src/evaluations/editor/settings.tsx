import { useState } from "react";
import { inPlainWords } from "@/agents/edit/unsaved";
import { Dialog } from "@/ui/dialog";
import { Field, Form, FormError, Submit } from "@/ui/field";
import { toast } from "@/ui/toast";
import { type Evaluation, useChangeEvaluation } from "../queries";
import { useRunEstimate } from "../start/estimate";
import { launcherOf } from "../start/launcher";
import { ToolsInReplay } from "../start/tools";
import { CapField, SampleSizeField, TrialsField } from "./limits";
import { ModelChips } from "./model-chips";
import { ScoringFields } from "./scoring";
import { fieldsOf, type Terms, type TermsEditor } from "./terms";

type Props = { evaluation: Evaluation; open: boolean; onClose: () => void };
type Edits = Partial<Terms & { name: string }>;

/** Edits outlive the dialog, so Esc or a click outside loses nothing. Only they are sent. */
export function EvaluationSettings({ evaluation, open, onClose }: Props) {
  const [edits, setEdits] = useState<Edits>({});
  const change = useChangeEvaluation(evaluation.id);
  if (!open) return null;

  const form = { ...evaluation, ...edits };
  const edit = (more: Edits) => setEdits((now) => ({ ...now, ...more }));
  const editor = { terms: form, edit };
  const sampling = evaluation.kind === "sampling";
  function finish() {
    setEdits({});
    change.reset();
    onClose();
  }
  function saved() {
    toast("Saved the settings");
    finish();
  }

  return (
    <Dialog
      layout="wide"
      title="Evaluation settings"
      description="They hold from the next run on. Earlier runs keep the terms that they had."
      onClose={onClose}
    >
      <Form onSubmit={() => change.mutate(fieldsOf(edits), { onSuccess: saved })}>
        <div className="space-y-4">
          <Field
            label="Name"
            required
            maxLength={200}
            value={form.name}
            onChange={(event) => edit({ name: event.target.value })}
          />
          <ModelChips
            agentId={evaluation.agent_id}
            replayed={!sampling}
            value={form.compare_models}
            onChange={(compare_models) => edit({ compare_models })}
          />
          <div className="grid gap-3 sm:grid-cols-2">
            {sampling ? <SampleSizeField {...editor} /> : <TrialsField {...editor} />}
            <CapField {...editor} />
          </div>
          <ScoringFields agentId={evaluation.agent_id} sampling={sampling} {...editor} />
          {!sampling && <Tools id={evaluation.id} {...editor} />}
        </div>
        {change.error && <FormError error={inPlainWords(change.error)} />}
        <Submit disabled={change.isPending} onCancel={finish}>
          Save settings
        </Submit>
      </Form>
    </Dialog>
  );
}

function Tools({ id, ...editor }: TermsEditor & { id: string }) {
  const { live_tools, stubbed_tools } = editor.terms;
  const { estimate } = useRunEstimate(launcherOf(id), { live_tools, stubbed_tools });
  return estimate && <ToolsInReplay estimate={estimate} {...editor} />;
}
