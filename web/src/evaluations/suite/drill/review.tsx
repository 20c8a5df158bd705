import { Check, Gavel } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api/console";
import { formatDayMinute } from "@/lib/time";
import { Button } from "@/ui/button";
import { Field, Form, Submit } from "@/ui/field";
import { Time } from "@/ui/time";
import { STATUSES } from "../marks";
import { pathOf, type Result, type Run, useOverrule } from "../queries";

/** A result that a rule failed is not the judge's doing, whatever grade it got. */
function isSettledByJudge({ terms }: Run, { scores, status, fault }: Result): boolean {
  const graded = [
    "task_completion",
    ...terms.criteria.filter(({ type }) => type === "llm_judge").map(({ key }) => key),
  ];
  return graded.some((key) => scores[key] != null) && (status === "passed" || fault === "low_quality");
}

/** A person's word on the judge's. */
export function Review({ run, result }: { run: Run; result: Result }) {
  const mayReview = useCan("edit_evaluations");
  const overrule = useOverrule(pathOf(run), result.id);
  const [giving, setGiving] = useState<boolean | null>(null);
  const { overruling, status } = result;
  const style = "space-y-1.5 px-3 py-2 text-sm text-soft wrap-anywhere";

  if (overruling) {
    const { passed, scored_status: scored, by, at, comment } = overruling;
    const agreed = overruling.judged && passed === (scored === "passed");
    const word = agreed
      ? "agreed with the judge"
      : `marked it as ${passed ? "passed" : "failed"}, where it was ${STATUSES[scored].label.toLowerCase()}`;
    return (
      <div className={style}>
        <div className="flex items-center gap-2">
          {agreed ? <Check className="text-accent" /> : <Gavel className="text-accent" />}
          <p className="mr-auto">
            {by ?? "A person"} {word} · <Time at={at} format={formatDayMinute} />
          </p>
          {mayReview && (
            <Button
              size="sm"
              variant="ghost"
              disabled={overrule.isPending}
              onClick={() => overrule.mutate({ passed: null })}
            >
              Undo
            </Button>
          )}
        </div>
        {comment && <p className="border-l-2 pl-2.5">{comment}</p>}
      </div>
    );
  }
  if (!mayReview || !(status === "unscored" || isSettledByJudge(run, result))) return null;

  if (giving !== null) {
    const send = (values: FormData) =>
      overrule.mutate(
        { passed: giving, comment: String(values.get("comment")).trim() || null },
        { onSettled: () => setGiving(null) },
      );
    return (
      <div className={style}>
        <Form onSubmit={send}>
          <Field autoFocus label="Why? (optional)" name="comment" maxLength={2000} />
          <Submit size="sm" disabled={overrule.isPending} onCancel={() => setGiving(null)}>
            Mark as {giving ? "passed" : "failed"}
          </Submit>
        </Form>
      </div>
    );
  }
  const passed = status === "passed";
  return (
    <div className="flex flex-wrap items-center gap-1.5 px-3 py-2 text-sm text-muted">
      <span className="mr-auto">{status === "unscored" ? "The judge gave no grade." : "Is the judge right?"}</span>
      {status === "unscored" ? (
        <>
          <Button size="sm" onClick={() => setGiving(true)}>
            Pass it
          </Button>
          <Button size="sm" onClick={() => setGiving(false)}>
            Fail it
          </Button>
        </>
      ) : (
        <>
          <Button size="sm" icon={Check} disabled={overrule.isPending} onClick={() => overrule.mutate({ passed })}>
            Agree
          </Button>
          <Button size="sm" icon={Gavel} onClick={() => setGiving(!passed)}>
            Overrule
          </Button>
        </>
      )}
    </div>
  );
}
