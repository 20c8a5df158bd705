import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { LeaveGuard } from "@/agents/edit/unsaved";
import type { Schemas } from "@/api/client";
import { formatCount, plural } from "@/lib/format";
import { Button } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Dialog } from "@/ui/dialog";
import { Actions, CheckField, Form, FormError } from "@/ui/field";
import { Loaded } from "@/ui/states";
import { toast } from "@/ui/toast";
import { type Evaluation, scenariosQuery, useReplaceScenarios } from "../queries";
import { useSuitePreview } from "./queries";
import { ProductionOnly, ScenarioField } from "./scenario-field";

type Props = { evaluation: Evaluation; open: boolean; onClose: () => void };

/** `from` is the saved suite as it was when the typing began. */
type Draft = { text: string; from: string };

const MOST_NAMED = 8;
const REPLACES =
  "This replaces the whole suite. Scenarios are matched by key, and earlier runs keep theirs as they were.";
const STOPS_SAMPLING = "From then on, a run replays these instead of sampling recorded generations.";

/** The draft outlives the dialog, so Esc or a click outside loses nothing. */
export function SuiteEditor({ evaluation, open, onClose }: Props) {
  const [draft, setDraft] = useState<Draft | null>(null);
  const query = useQuery({ ...scenariosQuery(evaluation.id), enabled: open, staleTime: 0 });
  const sampling = evaluation.kind === "sampling";

  return (
    <>
      {open && (
        <Dialog
          layout="wide"
          title={sampling ? "Add scenarios" : "Edit scenarios"}
          description={sampling ? STOPS_SAMPLING : REPLACES}
          onClose={onClose}
        >
          <Loaded query={query}>
            {(saved) => <Editor id={evaluation.id} saved={saved} draft={draft} setDraft={setDraft} close={onClose} />}
          </Loaded>
        </Dialog>
      )}
      <LeaveGuard when={draft !== null} />
    </>
  );
}

type EditorProps = {
  id: string;
  saved: Schemas["ScenarioList"];
  draft: Draft | null;
  setDraft: (draft: Draft | null) => void;
  close: () => void;
};

function Editor({ id, saved, draft, setDraft, close }: EditorProps) {
  const text = draft?.text ?? saved.text;
  // A suite that has let in production-only scenarios keeps taking them.
  const alreadyIn = saved.scenarios.some((one) => one.production_only);
  const [productionOnly, setProductionOnly] = useState(alreadyIn);
  const [keepRemoved, setKeepRemoved] = useState(false);
  const { preview, error, reading } = useSuitePreview(text, productionOnly);
  const replacement = useReplaceScenarios(id);

  const keys = new Set(preview?.keys);
  const removed = keys.size ? saved.scenarios.map(({ key }) => key).filter((key) => !keys.has(key)) : [];
  const added = keys.size ? keys.size - (saved.scenarios.length - removed.length) : 0;

  function type(typed: string) {
    replacement.reset();
    setDraft(typed === saved.text ? null : { text: typed, from: draft?.from ?? saved.text });
  }
  function finish() {
    setDraft(null);
    close();
  }
  const save = () =>
    replacement.mutate(
      {
        scenarios_text: text,
        include_production_only: productionOnly,
        on_removed: keepRemoved ? "disable" : "destroy",
      },
      {
        onSuccess({ scenarios }) {
          toast(`Saved ${plural(scenarios.length, "scenario")}`);
          finish();
        },
      },
    );

  return (
    <Form onSubmit={save}>
      <ScenarioField text={text} onChange={type} preview={preview} error={error} blank="A suite needs a scenario.">
        {!alreadyIn && (
          <ProductionOnly count={preview?.production_only} checked={productionOnly} onChange={setProductionOnly} />
        )}
      </ScenarioField>
      {draft && draft.from !== saved.text && replacement.isIdle && (
        <Callout tone="warning" title="The suite has changed since you began">
          <p>Saving replaces those changes with your text.</p>
        </Callout>
      )}
      {preview && (preview.criteria || preview.judge_kind !== "rules" || preview.threshold !== null) && (
        <Callout tone="neutral" title="This document also sets how it is scored">
          <p>The criteria, judge or pass mark that it names replace those in the settings.</p>
        </Callout>
      )}
      {removed.length > 0 && (
        <Callout tone="warning" title={`${plural(removed.length, "scenario")} will leave the suite`}>
          <p className="font-mono text-sm">
            {removed.slice(0, MOST_NAMED).join(", ")}
            {removed.length > MOST_NAMED && ` and ${formatCount(removed.length - MOST_NAMED)} more`}
          </p>
          <CheckField checked={keepRemoved} onChange={(event) => setKeepRemoved(event.target.checked)}>
            Disable instead of deleting
          </CheckField>
        </Callout>
      )}
      {replacement.error && <FormError error={replacement.error} />}
      <Actions>
        <p className="flex-1 text-sm text-muted">{added > 0 && `Adds ${plural(added, "scenario")}`}</p>
        <Button onClick={finish}>{draft ? "Discard changes" : "Cancel"}</Button>
        {/* Not before the text has been read, so that what will go is on the screen. */}
        <Button type="submit" variant="primary" disabled={reading || !keys.size || replacement.isPending}>
          Save scenarios
        </Button>
      </Actions>
    </Form>
  );
}
