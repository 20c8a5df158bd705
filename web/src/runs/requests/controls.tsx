import clsx from "clsx";
import { Check, X } from "lucide-react";
import type { FormEvent, ReactNode } from "react";
import { Button } from "@/ui/button";
import { CONTROL } from "@/ui/field";
import { SECRET } from "@/ui/secret";
import { type Decision, type InputRequest, useWarnings } from "./queries";

const SHORTEST_SECRET = 8;

type Props = { request: InputRequest; promptId: string; onDecide: (decision: Decision) => void };

/** What a person answers with, by the request's kind. Any request can be declined. */
export function Controls(props: Props) {
  const { request, onDecide } = props;
  const decline = (
    <Button icon={X} onClick={() => onDecide("decline")}>
      Decline
    </Button>
  );
  if (request.kind === "confirm") {
    return (
      <Buttons>
        <Button variant="primary" icon={Check} onClick={() => onDecide({ answer: true })}>
          Approve
        </Button>
        {decline}
      </Buttons>
    );
  }
  if (request.kind !== "choice") return <Typed {...props}>{decline}</Typed>;
  return (
    <Buttons>
      {[...new Set(request.options)].map((answer) => (
        <button
          key={answer}
          type="button"
          onClick={() => onDecide({ answer })}
          className="min-h-7 rounded-md border border-accent/40 bg-accent-wash px-2.5 py-1 text-sm font-medium text-accent wrap-anywhere hover:border-accent disabled:opacity-50"
        >
          {answer}
        </button>
      ))}
      {decline}
    </Buttons>
  );
}

/** On a phone they grow to the size of a thumb. */
function Buttons({ children }: { children: ReactNode }) {
  return (
    <div className="flex flex-wrap items-center gap-2 max-sm:w-full max-sm:*:min-h-11 max-sm:*:grow">{children}</div>
  );
}

function Typed({ request, promptId, onDecide, children }: Props & { children: ReactNode }) {
  const secret = request.kind === "secret";
  const check = useWarnings(request);
  const warnings = check.data ?? [];
  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const form = event.currentTarget;
    const answer = String(new FormData(form).get("answer"));
    function send() {
      if (secret) form.reset();
      check.reset();
      onDecide({ answer });
    }
    if (!secret || warnings.length) return send();
    // A boot may use it at once, so a warning must come first. A refusal comes again with the answer.
    check.mutate(answer, { onSettled: (found) => found?.length || send() });
  }
  return (
    <form onSubmit={submit} onChange={check.reset} className="flex flex-wrap items-center gap-2">
      <span className="min-w-48 flex-1">
        <input
          name="answer"
          required
          autoComplete="off"
          aria-labelledby={promptId}
          className={clsx(CONTROL, "h-7 px-2.5 max-sm:h-11")}
          {...(secret
            ? { type: "password", minLength: SHORTEST_SECRET, placeholder: "The secret", ...SECRET }
            : { type: "text", placeholder: request.kind === "checkpoint" ? "What you did or decided" : "Your answer" })}
        />
      </span>
      <Buttons>
        <Button variant="primary" type="submit">
          {warnings.length ? "Send anyway" : "Send"}
        </Button>
        {children}
      </Buttons>
      {warnings.map((warning) => (
        <p key={warning} role="alert" className="w-full text-sm text-warning wrap-anywhere">
          {warning}
        </p>
      ))}
      {secret && <p className="w-full text-sm text-muted">Neither the model nor the trace gets it.</p>}
    </form>
  );
}
