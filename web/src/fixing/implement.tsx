import { useQuery } from "@tanstack/react-query";
import { SquareTerminal } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import type { Evaluation } from "@/evaluations/queries";
import { pathOf, type Run } from "@/evaluations/suite/queries";
import { useRunnerChoice } from "@/sandboxes/code/choice";
import { RUNNER_LABELS } from "@/sandboxes/code/queries";
import { Button } from "@/ui/button";
import { attemptsAt, fixesQuery, type Item } from "./queries";
import { FixLink, FixStatus } from "./status";

const ImplementDialog = lazy(() => import("./dialog"));

/** On a What to fix card: the way to start a fix, and how the last attempt stands. */
export function Implement({ evaluation, run, item }: { evaluation: Evaluation; run: Run; item: Item }) {
  const isOffered = evaluation.kind === "scenario" && run.status === "complete";
  const fixes = useQuery({ ...fixesQuery(pathOf(run)), enabled: isOffered }).data?.fixes ?? [];
  const [isOpen, setOpen] = useState(false);
  const { runner } = useRunnerChoice();
  if (!isOffered) return null;
  const [last] = attemptsAt(fixes, item);
  return (
    <>
      <Button icon={SquareTerminal} onClick={() => setOpen(true)}>
        Implement with {RUNNER_LABELS[runner]}
      </Button>
      {last && (
        <p className="flex min-h-7 w-full min-w-0 items-center gap-2 text-sm">
          <FixStatus fix={last} />
          <FixLink path={pathOf(run)} session={last.code_session.id} className="link shrink-0">
            Open the fix
          </FixLink>
          <span className="truncate text-muted" title={last.error_message ?? undefined}>
            {last.error_message?.split("\n")[0]}
          </span>
        </p>
      )}
      {isOpen && (
        <Suspense>
          <ImplementDialog path={pathOf(run)} item={item} onClose={() => setOpen(false)} />
        </Suspense>
      )}
    </>
  );
}
