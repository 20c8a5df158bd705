import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { useState } from "react";
import { cardsQuery } from "@/agents/queries";
import { Button, buttonStyle } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Dialog } from "@/ui/dialog";
import { Actions, Field, Form, FormError, SelectField, Submit } from "@/ui/field";
import { Loading } from "@/ui/states";
import { TextBox } from "@/ui/text-box";
import { Carried } from "./carried";
import { type Captured, type Draft, draftQuery, type Source, useCapture } from "./queries";

const TITLE = "Save as scenario";

type Props = { source: Source; onClose: () => void };

export default function CaptureDialog({ source, onClose }: Props) {
  const [agentId, setAgentId] = useState<string>();
  const { data: draft, error } = useQuery(draftQuery(source, agentId));
  const capture = useCapture(source);
  if (draft && capture.data) return <Saved draft={draft} saved={capture.data} onClose={onClose} />;
  if (error) {
    return (
      <Dialog title={TITLE} onClose={onClose}>
        <FormError error={error} />
        <Actions>
          <Button onClick={onClose}>Close</Button>
        </Actions>
      </Dialog>
    );
  }
  return (
    <Dialog
      layout="wide"
      title={TITLE}
      description="Each run of the evaluation asks the agent this again, and checks its answer."
      onClose={onClose}
    >
      {draft ? (
        <DraftForm draft={draft} capture={capture} agentId={agentId} onAgent={setAgentId} onClose={onClose} />
      ) : (
        <Loading />
      )}
    </Dialog>
  );
}

type FormProps = {
  draft: Draft;
  capture: ReturnType<typeof useCapture>;
  agentId: string | undefined;
  onAgent: (id: string) => void;
  onClose: () => void;
};

function DraftForm({ draft, capture, agentId, onAgent, onClose }: FormProps) {
  const { scenario, agent, evaluations } = draft;
  const [chosen, setChosen] = useState<string>();
  const evaluationId = chosen === "" ? "" : ((evaluations.find(({ id }) => id === chosen) ?? evaluations[0])?.id ?? "");

  function save(form: FormData) {
    const text = (name: string) => String(form.get(name) ?? "").replaceAll("\r\n", "\n");
    const list = (name: string) => text(name).match(/[^,\s](?:[^,]*[^,\s])?/g) ?? [];
    const stubs = form.getAll("stub").map(Number);
    capture.mutate({
      ...(evaluationId ? { evaluation_id: evaluationId } : { agent_id: agent?.id, evaluation_name: text("name") }),
      prompt: text("prompt"),
      notes: text("notes"),
      expectations: { tools: list("tools"), contains: list("contains"), not_contains: list("not_contains") },
      without_stubs: [...scenario.stubs.keys()].filter((place) => !stubs.includes(place)),
    });
  }

  return (
    <Form error={capture.error} onSubmit={save}>
      <TextBox label="Prompt" name="prompt" dir="auto" required defaultValue={scenario.prompt} />
      {draft.answer && (
        <p dir="auto" className="line-clamp-3 border-l-2 pl-3 text-sm text-muted wrap-anywhere">
          <span className="font-medium text-soft">It answered: </span>
          {draft.answer.slice(0, 600)}
        </p>
      )}
      <fieldset className="min-w-0 space-y-1">
        <legend className="sr-only">Expectations</legend>
        <div className="grid gap-3 sm:grid-cols-3">
          <Field label="Calls one of" name="tools" defaultValue={scenario.expectations.tools.join(", ")} />
          <Field label="Contains" name="contains" />
          <Field label="Does not contain" name="not_contains" />
        </div>
        <p className="text-sm text-muted">
          Tools to call, and text to look for in the answer, with commas between several. If it went wrong, say what it
          should have done.
        </p>
      </fieldset>
      <TextBox
        label="Notes"
        name="notes"
        dir="auto"
        placeholder="What a good answer does. A judge grades against this."
        defaultValue={scenario.notes ?? ""}
      />
      <Carried scenario={scenario} />
      {draft.warnings.map((warning) => (
        <Callout key={warning} tone="warning" title={warning} />
      ))}
      <div className="grid gap-3 sm:grid-cols-2">
        {(!agent || agentId) && <AgentChoice value={agentId} onChange={onAgent} />}
        {evaluations.length > 0 && (
          <SelectField label="Evaluation" value={evaluationId} onChange={(event) => setChosen(event.target.value)}>
            {evaluations.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
            <option value="">A new evaluation…</option>
          </SelectField>
        )}
        {!evaluationId && (
          <Field
            key={draft.new_evaluation_name}
            label="New evaluation’s name"
            name="name"
            required
            maxLength={200}
            defaultValue={draft.new_evaluation_name}
          />
        )}
      </div>
      <Submit disabled={capture.isPending || !agent} onCancel={onClose}>
        Save scenario
      </Submit>
    </Form>
  );
}

function AgentChoice({ value, onChange }: { value: string | undefined; onChange: (id: string) => void }) {
  const { data } = useQuery(cardsQuery({}));
  return (
    <SelectField label="Agent" value={value ?? ""} onChange={(event) => onChange(event.target.value)}>
      <option value="" disabled>
        Choose one to evaluate
      </option>
      {data?.agents.map(({ id, name }) => (
        <option key={id} value={id}>
          {name}
        </option>
      ))}
    </SelectField>
  );
}

function Saved({ draft, saved, onClose }: { draft: Draft; saved: Captured; onClose: () => void }) {
  const { evaluation, scenario, replaced } = saved;
  return (
    <Dialog
      key="saved"
      title={replaced ? "Scenario updated" : "Scenario saved"}
      description={
        <>
          It is in “{evaluation.name}”, as <code>{scenario.key}</code>. Nothing has run yet.
        </>
      }
      onClose={onClose}
    >
      {draft.needs_target && draft.agent && (
        <Callout tone="accent" title="This agent runs elsewhere">
          <p>
            Before a run, tell the console where to send each scenario.{" "}
            <Link
              to="/agents/$agentId"
              params={{ agentId: draft.agent.id }}
              search={{ tab: "target" }}
              className="link"
            >
              Give it a target
            </Link>
          </p>
        </Callout>
      )}
      <Actions>
        <Button onClick={onClose}>Close</Button>
        <Link
          to="/evaluations/$evaluationId"
          params={{ evaluationId: evaluation.id }}
          search={{ scenario: scenario.key }}
          className={buttonStyle({ variant: "primary" })}
        >
          Open the evaluation
        </Link>
      </Actions>
    </Dialog>
  );
}
