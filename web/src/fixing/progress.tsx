import { Play, RotateCw, ScanEye, Square } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api/console";
import { pathOf, useCancelRun } from "@/evaluations/suite/queries";
import { formatCount, plural } from "@/lib/format";
import { Button } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { FormError } from "@/ui/field";
import { Card } from "@/ui/page";
import { ServerMessage } from "@/ui/server-message";
import { Progress } from "@/ui/states";
import { type Fix, type Proof, useVerify } from "./queries";
import { ReviewDialog } from "./review";
import { isProved } from "./status";

/** Where a fix stands, and the step that it waits for. */
export function FixProgress({ fix }: { fix: Fix }) {
  const mayGoOn = useCan("run_commands") && fix.sandbox.status === "ready" && !fix.outdated;
  const { status, verification } = fix;
  if (status === "implementing") return <Working label="The coding agent is at work. Verification follows." />;
  if (status === "verifying") return <Working label="Restarting the app on the changes" proof={verification} />;
  if (status === "running_suite") return <Working label="Starting the full suite" proof={fix.full_suite} />;
  return (
    <>
      {status === "awaiting_review" && mayGoOn && <Review fix={fix} />}
      {status === "failed" && <Failure fix={fix} mayGoOn={mayGoOn} />}
      {status === "cancelled" && <Callout tone="neutral" title="The session was cancelled, and nothing was verified" />}
      {status === "verified" && verification && <Verdict fix={fix} proof={verification} mayGoOn={mayGoOn} />}
      {fix.sandbox.status !== "ready" ? (
        <Callout tone="neutral" title="Its sandbox has stopped">
          <p>The diff is kept below, and Try again takes it to a new sandbox.</p>
        </Callout>
      ) : (
        fix.outdated && (
          <Callout tone="neutral" title="A later session has worked in this checkout">
            <p>This attempt no longer speaks for it, so it cannot be verified or given as evidence.</p>
          </Callout>
        )
      )}
    </>
  );
}

function Working({ label, proof }: { label: string; proof?: Proof | null }) {
  return (
    <Card>
      <div className="px-4 pt-3 pb-2">{proof ? <Replaying proof={proof} /> : <Progress label={label} done={0} />}</div>
    </Card>
  );
}

function Replaying({ proof: { run } }: { proof: Proof }) {
  const cancel = useCancelRun(pathOf(run));
  const label = `Run #${run.number}: ${formatCount(run.landed_results)} of ${plural(run.expected_results, "result")}`;
  return (
    <div className="flex items-center gap-4">
      <div className="min-w-0 flex-1">
        <Progress label={label} done={run.landed_results} total={run.expected_results} />
      </div>
      {useCan("edit_evaluations") && (
        <Button icon={Square} disabled={cancel.isPending} onClick={() => cancel.mutate(undefined)}>
          Cancel run
        </Button>
      )}
    </div>
  );
}

function Review({ fix }: { fix: Fix }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <Callout tone="warning" title="Read the diff before it runs">
      <p>
        The coding agent was shown text from a trace or an exploration, which anyone may have written. Verification runs
        its changes on the console's machine, so it waits for you.
      </p>
      <Button icon={ScanEye} onClick={() => setOpen(true)}>
        Review the diff
      </Button>
      {isOpen && <ReviewDialog fix={fix} onClose={() => setOpen(false)} />}
    </Callout>
  );
}

function Failure({ fix, mayGoOn }: { fix: Fix; mayGoOn: boolean }) {
  const verify = useVerify(fix);
  const [reason = "", ...log] = (fix.error_message ?? "").split("\n");
  return (
    <Callout
      tone="danger"
      title={fix.code_session.status === "succeeded" ? "It was not verified" : "The session failed"}
    >
      {reason && (
        <p>
          <ServerMessage text={reason} />
        </p>
      )}
      {log.length > 0 && <pre className="whitespace-pre-wrap font-mono text-sm">{log.join("\n").trim()}</pre>}
      {verify.error && <FormError error={verify.error} />}
      {mayGoOn && fix.can_verify && (
        <Button icon={RotateCw} disabled={verify.isPending} onClick={() => verify.mutate({})}>
          Verify again
        </Button>
      )}
    </Callout>
  );
}

function Verdict({ fix, proof, mayGoOn }: { fix: Fix; proof: Proof; mayGoOn: boolean }) {
  const verify = useVerify(fix);
  const full = fix.full_suite?.run.status === "complete" ? fix.full_suite : null;
  const tally = (count: number, { total }: Proof) => `${formatCount(count)} of ${formatCount(total)}`;
  return (
    <Callout tone={isProved(fix) ? "success" : "warning"} title={`Fixed ${tally(proof.fixed, proof)}`}>
      <p>
        {full
          ? `In the full suite, ${tally(full.passed, full)} passed and ${formatCount(full.regressed)} regressed.`
          : "Only this fix's scenarios were replayed. The full suite shows whether the change broke another."}
      </p>
      {fix.error_message && <FormError error={new Error(`The full suite did not finish. ${fix.error_message}`)} />}
      {verify.error && <FormError error={verify.error} />}
      {mayGoOn && (
        <Button icon={Play} disabled={verify.isPending} onClick={() => verify.mutate({ full_suite: true })}>
          Re-run the full suite
        </Button>
      )}
    </Callout>
  );
}
