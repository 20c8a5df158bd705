import { Link, useNavigate } from "@tanstack/react-router";
import { Play } from "lucide-react";
import type { FormEvent } from "react";
import { LeaveGuard, SaveBar } from "@/agents/edit/unsaved";
import type { NamedAgent } from "@/agents/names";
import { useCan } from "@/api/console";
import { Button, buttonStyle } from "@/ui/button";
import { Field, SelectField } from "@/ui/field";
import { Column, Section } from "@/ui/page";
import { CapField, SampleSizeField, TrialsField } from "../editor/limits";
import { ModelChips } from "../editor/model-chips";
import { ProductionOnly, ScenarioField } from "../editor/scenario-field";
import { ScoringFields } from "../editor/scoring";
import { useCreateEvaluation } from "../queries";
import { isRefused, useNewEstimate } from "../start/estimate";
import { RunPreview, summaryOf } from "../start/preview";
import { useDraft } from "./draft";

type Props = { agents: NamedAgent[]; agentId: string; onAgent: (id: string) => void };

const SAMPLES = "Leave this blank to score a sample of the agent’s recorded generations instead.";

export function NewEvaluationForm({ agents, agentId, onAgent }: Props) {
  const navigate = useNavigate();
  const creation = useCreateEvaluation();
  const mayWriteScenarios = useCan("replace_scenarios");
  const draft = useDraft(agentId);
  const { form, edit, suite, replayed, fields } = draft;
  // The name changes no figure, and typing it should ask for none.
  const estimating = useNewEstimate({ ...fields, name: "New evaluation" });
  const { estimate } = estimating;
  const editor = { terms: form, edit };
  const refused = isRefused(estimating);
  const observed = agents.some(({ id, status }) => id === agentId && status === "observed");
  const lacksTarget = observed && replayed && refused && !estimate?.target;
  // A document that is still being read may bring criteria of its own.
  const busy = creation.isPending || suite.reading;

  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const run = (event.nativeEvent as SubmitEvent).submitter?.getAttribute("name") === "run";
    creation.mutate(
      { ...fields, run },
      {
        onSuccess: ({ evaluation: { id: evaluationId } }) =>
          navigate({ to: "/evaluations/$evaluationId", params: { evaluationId }, replace: true, ignoreBlocker: true }),
      },
    );
  }
  function chooseAgent(id: string) {
    // Leave to run a tool was given for the other agent's.
    if (form.live_tools.length) edit({ live_tools: [] });
    onAgent(id);
  }

  return (
    <form onSubmit={submit} className="contents">
      {/* Enter in a field presses the first submit button, and should spend nothing. */}
      <button type="submit" disabled hidden />
      <Column>
        <Section title="What to test">
          <div className="grid gap-3 sm:grid-cols-2">
            <SelectField label="Agent" value={agentId} onChange={(event) => chooseAgent(event.target.value)}>
              {agents.map(({ id, label }) => (
                <option key={id} value={id}>
                  {label}
                </option>
              ))}
            </SelectField>
            <Field
              label="Name"
              required
              maxLength={200}
              placeholder="Order questions"
              value={form.name}
              onChange={(event) => edit({ name: event.target.value })}
            />
          </div>
          {mayWriteScenarios ? (
            <ScenarioField
              text={draft.text}
              onChange={draft.setText}
              preview={suite.preview}
              error={suite.error}
              blank={SAMPLES}
            >
              <ProductionOnly
                count={suite.preview?.production_only}
                checked={draft.productionOnly}
                onChange={draft.setProductionOnly}
              />
            </ScenarioField>
          ) : (
            <p className="text-muted">
              This scores a sample of the agent’s recorded generations. Writing scenarios needs the{" "}
              <code>replace_scenarios</code> permission.
            </p>
          )}
        </Section>
        <Section title="Models and limits">
          <ModelChips
            agentId={agentId}
            replayed={replayed}
            value={form.compare_models}
            onChange={(compare_models) => edit({ compare_models })}
          />
          <div className="grid gap-3 sm:grid-cols-2">
            {replayed ? <TrialsField {...editor} /> : <SampleSizeField {...editor} />}
            <CapField {...editor} otherwise={estimate?.max_cost} />
          </div>
        </Section>
        <Section title="Scoring">
          <ScoringFields agentId={agentId} sampling={!replayed} {...editor} />
        </Section>
        <Section title="Before it runs">
          {suite.error ? (
            <p className="text-muted">The figures show once the scenarios can be read.</p>
          ) : (
            <RunPreview sampling={!replayed} {...estimating} {...editor} />
          )}
          {lacksTarget && (
            // In a tab of its own, so that this form keeps what was typed.
            <Link
              to="/agents/$agentId"
              params={{ agentId }}
              search={{ tab: "target" }}
              target="_blank"
              className={buttonStyle()}
            >
              Give it a target
            </Link>
          )}
        </Section>
      </Column>
      <SaveBar note={refused ? <WhyNot /> : estimate && summaryOf(estimate, !replayed)} error={creation.error}>
        <Link to="/evaluations" activeOptions={{ exact: true }} className={buttonStyle({ variant: "ghost" })}>
          Cancel
        </Link>
        <Button type="submit" disabled={busy}>
          Save without running
        </Button>
        <Button type="submit" name="run" variant="primary" icon={Play} disabled={refused || busy}>
          Save and run
        </Button>
      </SaveBar>
      <LeaveGuard when={draft.touched} />
    </form>
  );
}

function WhyNot() {
  const show = () => document.querySelector("main [aria-busy]")?.scrollIntoView({ behavior: "smooth" });
  return (
    <>
      It cannot run yet.{" "}
      <button type="button" className="link" onClick={show}>
        See why
      </button>
    </>
  );
}
