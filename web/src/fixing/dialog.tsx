import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { Plus } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "@/api/client";
import { useCan } from "@/api/console";
import type { RunPath } from "@/evaluations/suite/queries";
import { plural } from "@/lib/format";
import { BootButton } from "@/projects/boot/button";
import { projectQuery } from "@/projects/queries";
import { shortId } from "@/sandboxes/against";
import { RunnerFields, useRunnerChoice } from "@/sandboxes/code/choice";
import { RunnerConnection } from "@/sandboxes/code/connection";
import { useStartCodeSession } from "@/sandboxes/code/queries";
import { isBooting, sandboxName, sandboxQuery } from "@/sandboxes/queries";
import { Hindrance, StartSandboxDialog } from "@/sandboxes/start-dialog";
import { Button } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Dialog } from "@/ui/dialog";
import { Actions, FormError, SelectField } from "@/ui/field";
import { Loaded, Progress } from "@/ui/states";
import { type Fix, type FixList, fixesQuery, type Item, titleOf } from "./queries";
import { fixAddress } from "./status";

type Props = { path: RunPath; item: Item; previous?: Fix; onClose: () => void };

export default function ImplementDialog(props: Props) {
  const { path, item, previous, onClose } = props;
  const query = useQuery(fixesQuery(path));
  const scope = `${plural(item.scenario_keys.length, "scenario")} on ${item.models.join(", ")}`;
  const description = previous
    ? `A new session gets the same brief, the last diff and how it fared. Then the console replays ${scope}.`
    : `A coding agent changes a checkout. Then the console restarts the app, and replays ${scope}.`;
  return (
    <Dialog
      layout="wide"
      title={`${previous ? "Try again" : "Implement the fix"}: ${titleOf(item)}`}
      description={description}
      onClose={onClose}
    >
      <Loaded query={query}>{(list) => <Choices {...props} list={list} />}</Loaded>
    </Dialog>
  );
}

function Choices({ path, item, previous, list, onClose }: Props & { list: FixList }) {
  const [chosen, choose] = useState(previous?.sandbox.id);
  const [started, setStarted] = useState<string>();
  const [isStarting, setStarting] = useState(false);
  const sandbox = list.sandboxes.find(({ id }) => id === chosen) ?? list.sandboxes[0];
  const [choice, start, navigate] = [
    useRunnerChoice(sandbox?.runners),
    useStartCodeSession(sandbox?.id ?? ""),
    useNavigate(),
  ];
  // Only the project's own boot gives a checkout its variables, and a console if it has none.
  const projectId = list.link?.project_id;
  const project = useQuery({ ...projectQuery(projectId ?? ""), enabled: !!projectId }).data;
  const bootId = project?.sandbox?.id ?? started;
  const may = useCan("run_commands") && !list.backend.unavailable_because;
  if (list.unavailable_because) return <Callout tone="neutral" title={list.unavailable_because} />;
  if (!may) return <Hindrance reason={list.backend.unavailable_because} />;

  const runner = sandbox?.runners.find((each) => each.runner === choice.runner);
  const isReady = sandbox?.status === "ready" && !sandbox.held_because && runner && !runner.refusal;
  const task = previous
    ? { previous_code_session_id: previous.code_session.id }
    : { evaluation_run_id: path.run_id, fix_item: item };
  const implement = () =>
    start.mutate(
      { runner: choice.runner, model: choice.model, ...task },
      { onSuccess: ({ id }) => navigate(fixAddress(path, id)) },
    );
  return (
    <div className="space-y-3">
      <div className="flex flex-wrap items-end gap-2">
        <div className="min-w-48 flex-1">
          {sandbox ? (
            <SelectField label="Sandbox" value={sandbox.id} onChange={(event) => choose(event.target.value)}>
              {list.sandboxes.map((each) => (
                <option key={each.id} value={each.id}>
                  {sandboxName(each)} · {shortId(each.id)}
                  {each.project_id && " (the project’s)"}
                </option>
              ))}
            </SelectField>
          ) : (
            <p className="pb-1 text-soft">A fix is made in a sandbox of the agent's repository, and none is running.</p>
          )}
        </div>
        {projectId ? (
          project && <BootButton project={project}>Boot the project</BootButton>
        ) : (
          <Button variant={sandbox ? "secondary" : "primary"} icon={Plus} onClick={() => setStarting(true)}>
            Start a sandbox
          </Button>
        )}
      </div>
      {bootId && <FailedBoot id={bootId} />}
      {sandbox && <SandboxState sandbox={sandbox} />}
      {sandbox && <RunnerFields choice={choice} runners={sandbox.runners} />}
      {sandbox?.status === "ready" && <RunnerConnection sandboxId={sandbox.id} runner={choice.runner} />}
      {start.error && <FormError error={start.error} />}
      <Actions>
        <Button onClick={onClose}>Cancel</Button>
        <Button variant="primary" disabled={!isReady || start.isPending} onClick={implement}>
          Implement
        </Button>
      </Actions>
      {isStarting && (
        <StartSandboxDialog
          repository={list.link?.repository}
          gitRef={list.link?.ref}
          onStarted={({ id }) => {
            choose(id);
            setStarted(id);
            setStarting(false);
          }}
          onClose={() => setStarting(false)}
        />
      )}
    </div>
  );
}

function SandboxState({ sandbox }: { sandbox: Schemas["SandboxForFix"] }) {
  if (isBooting(sandbox)) return <Progress label="The sandbox is booting. It goes on if you close this." done={0} />;
  return sandbox.held_because && <Callout tone="neutral" title={sandbox.held_because} />;
}

/** One that fails leaves the list, so it is followed by itself. */
function FailedBoot({ id }: { id: string }) {
  const sandbox = useQuery(sandboxQuery(id)).data;
  if (sandbox?.status !== "failed") return null;
  return (
    <Callout tone="danger" title={`${sandboxName(sandbox)} did not boot`}>
      <p>
        {sandbox.error_message?.split("\n")[0]}{" "}
        <Link to="/sandboxes/$sandboxId" params={{ sandboxId: id }} className="link">
          Read its log
        </Link>
      </p>
    </Callout>
  );
}
