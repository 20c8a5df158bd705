import clsx from "clsx";
import { Bot, Globe, Sparkles, UserRound, Wrench } from "lucide-react";
import type { Schemas } from "@/api/client";
import { formatDuration } from "@/lib/format";
import { formatSecond } from "@/lib/time";
import { withoutMarks } from "@/traces/shorten";
import { isInFlight, isPaused, isWorking, type RunDetail } from "./queries";
import { Running } from "./status";

export type Activity = Schemas["Activity"];

const ICONS = { llm: Sparkles, tool: Wrench, agent: Bot, person: UserRound, browser: Globe };

/** Each model call and tool call as it last stood, in the order in which they began. */
export const stepsOf = (logs: Activity[]): Activity[] => [...new Map(logs.map((entry) => [entry.eid, entry])).values()];

export function ActivityFeed({ run }: { run: RunDetail }) {
  const steps = stepsOf(run.logs);
  if (!steps.length) return <p className="text-sm text-muted">No model or tool has been called.</p>;
  return (
    <ol aria-label="Activity" className="text-sm">
      {steps.map((step) => {
        const Icon = ICONS[step.kind];
        const failed = step.status === "error";
        return (
          <li key={step.eid} className="group/step flex gap-2">
            <span className="flex flex-col items-center">
              <span
                className={clsx(
                  "grid size-5 shrink-0 place-items-center rounded-full border bg-surface",
                  failed ? "border-danger/40 text-danger" : "text-muted",
                )}
              >
                <Icon className="size-2.5" />
              </span>
              <span className="flex-1 border-l group-last/step:hidden" />
            </span>
            <div className="min-w-0 flex-1 pb-2.5 group-last/step:pb-0">
              <p className="flex h-5 items-center gap-2">
                <span
                  title={`${step.label}, at ${formatSecond(step.at)}`}
                  className={clsx("flex-1 truncate font-medium", ["tool", "agent"].includes(step.kind) && "font-mono")}
                >
                  {step.label}
                </span>
                <Standing step={step} run={run} />
              </p>
              {step.detail && (
                <p
                  title={step.detail}
                  className={clsx("wrap-anywhere", failed ? "text-danger" : "line-clamp-2 text-muted")}
                >
                  {step.kind === "llm" && !failed ? withoutMarks(step.detail) : step.detail}
                </p>
              )}
            </div>
          </li>
        );
      })}
    </ol>
  );
}

function Standing({ step, run }: { step: Activity; run: RunDetail }) {
  if (step.status === "done")
    return (
      step.duration_ms !== null && <span className="text-muted tabular-nums">{formatDuration(step.duration_ms)}</span>
    );
  if (step.status === "error") return <span className="text-danger">failed</span>;
  if (!isInFlight(run.status)) return <span className="text-muted">stopped</span>;
  if (step.status === "waiting" || !isWorking(run.status) || isPaused(run))
    return <span className="text-warning">waiting</span>;
  return <Running />;
}
