import clsx from "clsx";
import { CircleAlert, CircleCheck, CircleHelp, CircleX } from "lucide-react";
import { Badge } from "@/ui/badge";
import { TONE_TEXT } from "@/ui/tone";
import { formatScore } from "../parts/format";
import type { Cell } from "./queries";

export const STATUSES = {
  passed: { icon: CircleCheck, tone: "success", label: "Passed" },
  failed: { icon: CircleAlert, tone: "danger", label: "Failed" },
  errored: { icon: CircleX, tone: "danger", label: "Errored" },
  unscored: { icon: CircleHelp, tone: "warning", label: "Unscored" },
} as const;

export function Glyph({ status }: { status: Cell["status"] }) {
  const { icon: Icon, tone, label } = STATUSES[status];
  return <Icon role="img" aria-label={label} className={TONE_TEXT[tone]} />;
}

/** A scenario on a model. An unscored one shows no score, as the mean of the other criteria would pass for one. */
export function Mark({ status, score, passed, trials }: Pick<Cell, "status" | "score" | "passed" | "trials">) {
  return (
    <>
      <Glyph status={status} />
      {status === "unscored" ? (
        <span className="text-sm text-warning">unscored{passed > 0 && ` in ${trials - passed} of ${trials}`}</span>
      ) : (
        <>
          <span className="font-medium tabular-nums">{formatScore(score)}</span>
          <Trials passed={passed} trials={trials} />
        </>
      )}
    </>
  );
}

/** k of n, where there was more than one trial. */
export function Trials({ passed, trials }: { passed: number; trials: number }) {
  if (trials < 2) return null;
  const title = `Passed ${passed} of ${trials} trials`;
  return passed > 0 && passed < trials ? (
    <Badge tone="warning" title={title}>
      {passed}/{trials} flaky
    </Badge>
  ) : (
    <span title={title} className="text-sm text-muted tabular-nums">
      {passed}/{trials}
    </span>
  );
}

export function ToolChip({ name, title, note }: { name: string; title?: string; note?: string | null }) {
  return (
    <span
      title={title}
      className={clsx("min-w-0 truncate rounded border bg-surface px-1 text-soft text-xs", note && "max-w-full")}
    >
      <span className="font-mono">{name}</span>
      {note && <span className="text-muted"> · {note}</span>}
    </span>
  );
}
