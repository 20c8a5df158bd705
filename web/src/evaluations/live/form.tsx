import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import { useState } from "react";
import { agentNamesQuery, type NamedAgent } from "@/agents/names";
import { Dialog } from "@/ui/dialog";
import { CheckField, Field, Form, SelectField, Submit } from "@/ui/field";
import { Loaded } from "@/ui/states";
import { CriteriaEditor } from "../editor/criteria";
import { JudgeModel } from "../editor/scoring";
import type { Criterion } from "../editor/terms";
import { type Rule, useChangeRule, useCreateRule } from "./queries";
import { inPercent } from "./state";

const LOOK_BACK_HOURS = 24;

type Props = { rule?: Rule; agentId?: string; onClose: () => void; onSaved: (rule: Rule) => void };

export function RuleDialog(props: Props) {
  const names = useQuery(agentNamesQuery);
  return (
    <Dialog layout="wide" title={props.rule ? `Edit ${props.rule.name}` : "New rule"} onClose={props.onClose}>
      <Loaded query={names}>
        {(agents) =>
          agents.length ? (
            <RuleForm {...props} agents={agents} />
          ) : (
            <p className="text-soft">
              A rule scores an agent’s traces, and there is no agent yet.{" "}
              <Link to="/agents" className="link">
                Make one, or send traces
              </Link>
              .
            </p>
          )
        }
      </Loaded>
    </Dialog>
  );
}

function RuleForm({ rule, agentId, agents, onClose, onSaved }: Props & { agents: NamedAgent[] }) {
  const create = useCreateRule();
  const change = useChangeRule(rule?.id ?? "");
  const first = agents.find(({ id }) => id === agentId) ?? agents[0];
  const [agent_id, setAgent] = useState(rule?.agent_id ?? first?.id ?? "");
  const [criteria, setCriteria] = useState<Criterion[]>(rule?.criteria ?? []);
  const [judge_model, setJudge] = useState(rule?.judge_model ?? null);
  const judged = criteria.some(({ type }) => type === "llm_judge");
  const { error, isPending } = rule ? change : create;

  function save(values: FormData) {
    const fields = {
      name: String(values.get("name")),
      criteria,
      judge_model,
      sample_rate: Number(values.get("percent")) / 100,
      quiet_seconds: Number(values.get("quiet")),
      daily_cap: judged ? Number(values.get("cap")) : undefined,
    };
    const then = { onSuccess: (reply: { rule: Rule }) => onSaved(reply.rule) };
    if (rule) change.mutate(fields, then);
    else create.mutate({ ...fields, agent_id, look_back_hours: values.has("past") ? LOOK_BACK_HOURS : 0 }, then);
  }

  return (
    <Form onSubmit={save} error={error}>
      <div className={clsx("grid gap-3", !rule && "sm:grid-cols-2")}>
        <Field label="Name" name="name" required maxLength={200} defaultValue={rule?.name ?? "Quality"} />
        {!rule && (
          <SelectField label="Agent" value={agent_id} onChange={(event) => setAgent(event.target.value)}>
            {agents.map(({ id, label }) => (
              <option key={id} value={id}>
                {label}
              </option>
            ))}
          </SelectField>
        )}
      </div>
      <CriteriaEditor value={criteria} onChange={setCriteria} />
      {judged && (
        <div className="grid gap-3 sm:grid-cols-2">
          <JudgeModel agentId={agent_id} value={judge_model} onChange={setJudge} />
          <Field
            label="Daily cap, in dollars"
            hint="The most that the judge may cost in a day (UTC)."
            name="cap"
            type="number"
            required
            min={0.001}
            max={100_000}
            step="any"
            defaultValue={rule?.daily_cap ?? 1}
          />
        </div>
      )}
      <div className="grid gap-3 sm:grid-cols-2">
        <Field
          label="Sample, in percent"
          hint="The share of the agent’s traces to score."
          name="percent"
          type="number"
          required
          min={0.001}
          max={100}
          step="any"
          defaultValue={rule ? inPercent(rule.sample_rate) : 10}
        />
        <Field
          label="Wait, in seconds"
          hint="After a trace’s last span, in case more come."
          name="quiet"
          type="number"
          required
          min={0}
          max={3600}
          defaultValue={rule?.quiet_seconds ?? 30}
        />
      </div>
      {!rule && <CheckField name="past">Also sample the last {LOOK_BACK_HOURS} hours</CheckField>}
      <Submit disabled={isPending} onCancel={onClose}>
        {rule ? "Save" : "Start scoring"}
      </Submit>
    </Form>
  );
}
