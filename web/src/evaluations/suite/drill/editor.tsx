import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { Schemas } from "@/api/client";
import { Button } from "@/ui/button";
import { ConfirmDialog, Dialog } from "@/ui/dialog";
import { Field, Form, Submit } from "@/ui/field";
import { Loaded } from "@/ui/states";
import { TextBox } from "@/ui/text-box";
import { toast } from "@/ui/toast";
import { scenariosQuery } from "../../queries";
import { type ScenarioPath, useChangeScenario, useRemoveScenario } from "../queries";

type Props = { path: ScenarioPath; onClose: () => void; onRenamed: (key: string) => void };

/** Edits the scenario as the suite has it now, which may not be as the run on the page had it. */
export function ScenarioEditor({ path, onClose, onRenamed }: Props) {
  const query = useQuery(scenariosQuery(path.evaluation_id));
  const change = useChangeScenario(path);
  const removal = useRemoveScenario(path);
  const [removing, setRemoving] = useState(false);
  // The fields keep the values that they start with, so they wait for fresh ones.
  const [ready, setReady] = useState(false);
  if (!ready && query.data && !query.isFetching) setReady(true);
  const scenario = query.data?.scenarios.find(({ id }) => id === path.scenario_id);

  if (removing) {
    return (
      <ConfirmDialog
        title={`Remove ${scenario?.key ?? "the scenario"}?`}
        description="It leaves the suite for good. Earlier runs keep its results."
        action="Remove"
        state={removal}
        onConfirm={() => removal.mutate(undefined, { onSuccess: onClose })}
        onClose={() => setRemoving(false)}
      />
    );
  }

  async function save(values: FormData) {
    const saved = await change.mutateAsync(changesOf(values, scenario as Scenario)).catch(() => null);
    if (!saved) return;
    toast("Saved. The next run uses it.");
    if (saved.scenario.key !== scenario?.key) onRenamed(saved.scenario.key);
    onClose();
  }

  return (
    <Dialog title="Edit the scenario" description="Earlier runs keep it as it was." layout="wide" onClose={onClose}>
      {ready && scenario ? (
        <Form onSubmit={save} error={change.error}>
          <Fields scenario={scenario} />
          <Submit
            disabled={change.isPending}
            onCancel={onClose}
            aside={
              <Button variant="ghost" onClick={() => setRemoving(true)}>
                Remove from the suite
              </Button>
            }
          >
            Save
          </Submit>
        </Form>
      ) : (
        <Loaded query={query}>{() => (ready ? "This scenario has left the suite." : null)}</Loaded>
      )}
    </Dialog>
  );
}

type Scenario = Schemas["ScenarioRow"];

function changesOf(values: FormData, before: Scenario): Schemas["ScenarioChanges"] {
  const text = (name: string) => String(values.get(name)).replaceAll("\r\n", "\n");
  // An entry may itself hold a line break or end in a space, so a list that was left alone stays as it is.
  const list = (name: keyof Scenario["expectations"], between: string, separator: RegExp) =>
    text(name) === before.expectations[name].join(between)
      ? before.expectations[name]
      : text(name)
          .split(separator)
          .map((entry) => entry.trim())
          .filter(Boolean);
  return {
    prompt: text("prompt"),
    key: text("key").trim(),
    group: text("group").trim() || null,
    notes: text("notes").trim() || null,
    expectations: {
      tools: list("tools", ", ", /[,;]/),
      contains: list("contains", "\n", /\n/),
      not_contains: list("not_contains", "\n", /\n/),
    },
  };
}

function Fields({ scenario: { prompt, key, group, notes, expectations } }: { scenario: Scenario }) {
  const patterns = "One substring or regular expression a line.";
  return (
    <>
      <TextBox label="Prompt" name="prompt" required defaultValue={prompt} />
      <div className="grid gap-3 sm:grid-cols-2">
        <Field
          label="Key"
          name="key"
          required
          maxLength={200}
          defaultValue={key}
          hint="Results line up across runs by it."
        />
        <Field label="Group" name="group" defaultValue={group ?? ""} />
      </div>
      <Field
        label="Calls one of"
        name="tools"
        defaultValue={expectations.tools.join(", ")}
        hint="Tools, separated by commas."
      />
      <div className="grid gap-3 sm:grid-cols-2">
        <TextBox
          code
          label="Contains"
          name="contains"
          hint={patterns}
          defaultValue={expectations.contains.join("\n")}
        />
        <TextBox
          code
          label="Does not contain"
          name="not_contains"
          hint={patterns}
          defaultValue={expectations.not_contains.join("\n")}
        />
      </div>
      <TextBox
        label="Notes"
        name="notes"
        defaultValue={notes ?? ""}
        hint="The judge’s rubric. Further turns, approvals and stubs are under Edit scenarios."
      />
    </>
  );
}
