import { useQueryClient } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { Play } from "lucide-react";
import { useState } from "react";
import { ApiError, api } from "@/api/client";
import { formatCount, plural } from "@/lib/format";
import { Button } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Dialog } from "@/ui/dialog";
import { Actions, CheckField } from "@/ui/field";
import { useConfirmingBoot } from "../boot/button";
import type { Decisions } from "./decisions";
import type { Review } from "./queries";

type Props = { review: Review; ids: number[]; submit: Decisions["submit"]; onClose: () => void };

export function AcceptAndRun({ review, ids, submit, onClose }: Props) {
  const navigate = useNavigate();
  const client = useQueryClient();
  const { project, runs_remaining } = review;
  // As it was before these joined it.
  const [evaluation] = useState(review.evaluation);
  const { enabled_scenario_count: others = 0, model_count = 1, trials = 1 } = evaluation ?? {};
  const [withOthers, setWithOthers] = useState(false);
  const scenarios = ids.length + (withOthers ? others : 0);
  const executions = scenarios * model_count * trials;

  async function acceptAndRun(confirm: boolean) {
    const { exploration, candidates } = await submit({ ids, state: "accepted" }).catch(closing);
    const accepted = candidates.flatMap(({ id, scenario_key }) => (ids.includes(id) && scenario_key) || []);
    const keys = withOthers || others === 0 ? [] : accepted;
    const evaluation_id = exploration.evaluation_id as string;
    const started = project
      ? api.post("/api/projects/{project_id}/run_evaluation", {
          path: { project_id: project.id },
          body: { keys, confirm },
        })
      : api.post("/api/evaluations/{evaluation_id}/run", { path: { evaluation_id }, body: { keys } });
    const { run } = await started.catch((error: ApiError) => {
      if (error.body.code === "confirmation_required") throw error;
      return closing(new ApiError(`They are accepted, but the run did not start. ${error.message}`, error.status));
    });
    await client.invalidateQueries({ queryKey: ["evaluations"] });
    return {
      to: "/evaluations/$evaluationId",
      params: { evaluationId: evaluation_id },
      search: { run: run.id },
    } as const;
  }

  function closing(error: Error): never {
    setTimeout(onClose);
    throw error;
  }

  const starting = useConfirmingBoot(acceptAndRun, (place) => navigate(place));
  const factors = [plural(scenarios, "scenario"), plural(model_count, "model"), trials > 1 && plural(trials, "trial")];
  return (
    <Dialog
      title={`Accept and run ${plural(ids.length, "candidate")}`}
      description={`They join ${evaluation?.name ?? "a new evaluation"}, and run ${project ? "against the project's app" : "now"}.`}
      onClose={onClose}
    >
      <div className="rounded-lg border bg-sunken px-3 py-2.5">
        <p className="text-lg font-semibold">{plural(executions, "execution")}</p>
        <p className="text-muted">
          {factors.filter(Boolean).join(" × ")}
          {runs_remaining !== null && ` · ${formatCount(runs_remaining)} remaining`}
        </p>
      </div>
      {runs_remaining !== null && executions > runs_remaining && (
        <Callout tone="warning" title="That is more than you have left">
          <p>Select fewer, or accept them now and run them later.</p>
        </Callout>
      )}
      {others > 0 && (
        <CheckField checked={withOthers} onChange={({ target }) => setWithOthers(target.checked)}>
          Also run the {plural(others, "scenario")} that it has already
        </CheckField>
      )}
      <Actions>
        <Button onClick={onClose}>Cancel</Button>
        <Button autoFocus variant="primary" icon={Play} disabled={starting.isPending} onClick={starting.start}>
          Accept and run
        </Button>
      </Actions>
      {starting.dialog}
    </Dialog>
  );
}
