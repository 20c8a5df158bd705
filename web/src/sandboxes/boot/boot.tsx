import { useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import { Circle, CircleCheck, CircleMinus, CircleX, LoaderCircle, Play, RotateCw } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api/console";
import { formatDuration } from "@/lib/format";
import { Button } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { FormError } from "@/ui/field";
import { ServerMessage } from "@/ui/server-message";
import { Loaded, Progress } from "@/ui/states";
import { TONE_TEXT } from "@/ui/tone";
import { type BootStep, bootQuery, isBooting, type Sandbox, useRestartApp, useResumeBoot } from "../queries";
import { StepLog } from "./log";

const LOOKS = {
  pending: [Circle, "neutral"],
  running: [LoaderCircle, "accent"],
  succeeded: [CircleCheck, "success"],
  failed: [CircleX, "danger"],
  skipped: [CircleMinus, "neutral"],
} as const;

/** A boot's steps, beside the log of the chosen one, which at first is the last that began. */
export function Boot({ sandbox }: { sandbox: Sandbox }) {
  const query = useQuery(bootQuery(sandbox));
  const [chosen, choose] = useState<string>();
  return (
    <Loaded query={query}>
      {({ boot, resumable, restartable, logs }) => {
        const steps = boot?.steps ?? [];
        const begun = steps.filter((step) => step.started_at);
        const shown = begun.find(({ name }) => name === chosen) ?? begun.at(-1);
        const broken = steps.find(({ status }) => status === "failed");
        const from = resumable && shown && boot?.resumable_steps.includes(shown.name) ? shown.name : undefined;
        return (
          <div className="space-y-3">
            {sandbox.error_message && <Failure sandbox={sandbox} hasLog={Boolean(shown)} resumeFrom={from} />}
            {sandbox.app_has_stopped && <AppStopped sandbox={sandbox} why={broken?.detail} restartable={restartable} />}
            {!steps.length && isBooting(sandbox) && <Progress label="Starting the boot" done={0} />}
            {!steps.length && sandbox.status === "expired" && (
              <p className="text-muted">It has stopped, and its logs went with it.</p>
            )}
            {shown && (
              <div className="grid items-start gap-3 md:grid-cols-[16rem_minmax(0,1fr)]">
                <ol aria-label="Steps" className="space-y-0.5">
                  {steps.map((step) => (
                    <Step key={step.name} step={step} isShown={step === shown} onChoose={() => choose(step.name)} />
                  ))}
                </ol>
                {logs && <StepLog key={`${shown.name} ${shown.started_at}`} sandbox={sandbox} step={shown} />}
              </div>
            )}
          </div>
        );
      }}
    </Loaded>
  );
}

function Failure({ sandbox, hasLog, resumeFrom }: { sandbox: Sandbox; hasLog: boolean; resumeFrom?: string }) {
  const [title = "", ...tail] = (sandbox.error_message ?? "").split("\n");
  const [resume, may] = [useResumeBoot(sandbox.id), useCan("run_commands")];
  return (
    <Callout tone="danger" title={<ServerMessage text={title} />}>
      {!hasLog && tail.length > 0 && (
        <pre className="whitespace-pre-wrap font-mono text-sm">{tail.join("\n").trim()}</pre>
      )}
      {resume.error && <FormError error={resume.error} />}
      {resumeFrom && may && (
        <Button icon={Play} disabled={resume.isPending} onClick={() => resume.mutate(resumeFrom)}>
          Resume from {resumeFrom}
        </Button>
      )}
    </Callout>
  );
}

function AppStopped({ sandbox, why, restartable }: { sandbox: Sandbox; why?: string | null; restartable: boolean }) {
  const [restart, may] = [useRestartApp(sandbox.id), useCan("run_commands")];
  return (
    <Callout tone="warning" title="The app is not running">
      <p className="text-sm">{why} The checkout and its changes are still here.</p>
      {restart.error && <FormError error={restart.error} />}
      {restartable && may && (
        <Button icon={RotateCw} disabled={restart.isPending} onClick={() => restart.mutate()}>
          Restart the app
        </Button>
      )}
    </Callout>
  );
}

function Step({ step, isShown, onChoose }: { step: BootStep; isShown: boolean; onChoose: () => void }) {
  const [Icon, tone] = LOOKS[step.status];
  const sinceStart = step.status === "running" && step.started_at ? Date.now() - Date.parse(step.started_at) : null;
  const ms = step.duration_ms ?? sinceStart;
  return (
    <li>
      <button
        type="button"
        aria-current={isShown}
        disabled={!step.started_at}
        title={step.detail ?? undefined}
        onClick={onChoose}
        className="flex h-8 w-full items-center gap-2 rounded-md px-2 text-left enabled:hover:bg-hover disabled:text-muted aria-[current=true]:bg-pressed"
      >
        <Icon
          role="img"
          aria-label={step.status}
          className={clsx(TONE_TEXT[tone], sinceStart !== null && "motion-safe:animate-spin")}
        />
        <span className="flex-1 truncate">{step.name}</span>
        {ms !== null && <span className="text-sm text-soft tabular-nums">{formatDuration(Math.max(ms, 0))}</span>}
      </button>
    </li>
  );
}
