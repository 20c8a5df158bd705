import type { RunSummary } from "@/evaluations/queries";
import { buttonStyle } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { FixLink } from "./status";

/** On a run that a fix started, the way back to that fix. */
export function VerifiesFix({ run }: { run: RunSummary }) {
  const fix = run.selection.fix as { code_session_id: string; run_id: string } | undefined;
  if (!fix) return null;
  const path = { evaluation_id: run.evaluation_id, run_id: fix.run_id };
  return (
    <Callout tone="accent" title={`Run #${run.number} checks a fix that a coding agent made in a sandbox`}>
      <FixLink path={path} session={fix.code_session_id} className={buttonStyle({ size: "sm" })}>
        Open the fix
      </FixLink>
    </Callout>
  );
}
