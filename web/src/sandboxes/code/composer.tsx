import { Play } from "lucide-react";
import { type KeyboardEvent, useState } from "react";
import { useCan } from "@/api/console";
import { Button } from "@/ui/button";
import { Form } from "@/ui/field";
import { TextBox } from "@/ui/text-box";
import type { Sandbox } from "../queries";
import { RunnerFields, useRunnerChoice } from "./choice";
import { RunnerConnection } from "./connection";
import { RUNNER_LABELS, type RunnerState, useStartCodeSession } from "./queries";

type Props = { sandbox: Sandbox; runners: RunnerState[]; isBusy: boolean; onStarted: (id: string) => void };

export function Composer({ sandbox, runners, isBusy, onStarted }: Props) {
  const [prompt, setPrompt] = useState("");
  const [choice, start, may] = [useRunnerChoice(runners), useStartCodeSession(sandbox.id), useCan("run_commands")];
  if (!may) return <p className="text-muted">Running a session needs the permission run_commands.</p>;
  const wait = isBusy ? "One session runs at a time." : sandbox.held_because;
  const isConnected = runners.some(({ runner, refusal }) => runner === choice.runner && !refusal);
  const canRun = isConnected && !wait && !start.isPending && Boolean(prompt.trim());
  const run = () => {
    if (!canRun) return;
    const onSuccess = ({ id }: { id: string }) => {
      setPrompt("");
      onStarted(id);
    };
    start.mutate({ prompt, runner: choice.runner, model: choice.model }, { onSuccess });
  };
  const onKeyDown = (event: KeyboardEvent<HTMLTextAreaElement>) => {
    if (event.key === "Enter" && (event.metaKey || event.ctrlKey)) event.currentTarget.form?.requestSubmit();
  };
  return (
    <Form onSubmit={run} error={start.error}>
      <TextBox
        label="Prompt"
        placeholder="What should it change in the checkout?"
        value={prompt}
        onChange={(event) => setPrompt(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <RunnerFields choice={choice} runners={runners} />
      <RunnerConnection sandboxId={sandbox.id} runner={choice.runner} />
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
        <Button type="submit" variant="primary" icon={Play} disabled={!canRun}>
          Run {RUNNER_LABELS[choice.runner]}
        </Button>
        {wait && <p className="text-sm text-muted">{wait}</p>}
      </div>
    </Form>
  );
}
