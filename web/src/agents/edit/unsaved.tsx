import { useBlocker } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { ApiError } from "@/api/client";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { Actions, FormError } from "@/ui/field";
import { labelOf } from "./form";

/** The server names a field by its path, such as `agent.action_prompts.0.name`. */
export function inPlainWords(error: Error): Error {
  if (!(error instanceof ApiError && error.body.errors)) return error;
  const named = (path: string) =>
    path
      .split(".")
      .filter((part) => part && part !== "agent" && part !== "evaluation")
      .map((part) => (/^\d+$/.test(part) ? Number(part) + 1 : labelOf(part)))
      .join(" › ");
  const sentences = error.body.errors.map((text) => text.replace(/^[\w.]+(?=: )/, named).replace(/\.?$/, "."));
  return new Error(sentences.join(" ").replaceAll(/(String|Input) should/g, "It should"));
}

/** Stays at the foot of the page, whichever tab or section is in view. */
export function SaveBar({ note, error, children }: { note: ReactNode; error: Error | null; children: ReactNode }) {
  return (
    <section aria-label="Save" className="shrink-0 border-t bg-sunken">
      <div className="mx-auto max-w-4xl space-y-2 px-4 py-2.5 sm:px-8">
        {error && <FormError error={inPlainWords(error)} />}
        <div className="flex flex-wrap items-center justify-end gap-2">
          <p className="min-w-40 flex-1 text-sm text-muted">{note}</p>
          {children}
        </div>
      </div>
    </section>
  );
}

/** Asks before unsaved edits are left behind. `save` resolves to whether it worked. */
export function LeaveGuard({ when, save }: { when: boolean; save?: () => Promise<boolean> }) {
  const blocker = useBlocker({
    shouldBlockFn: ({ current, next }) => when && current.pathname !== next.pathname,
    enableBeforeUnload: when,
    withResolver: true,
  });
  if (blocker.status !== "blocked") return null;
  const { proceed, reset } = blocker;
  return (
    <Dialog title="Leave without saving?" description="Your edits on this page are not saved yet." onClose={reset}>
      <Actions>
        <Button onClick={reset}>Keep editing</Button>
        <Button variant={save ? "secondary" : "danger"} onClick={proceed}>
          Discard
        </Button>
        {save && (
          <Button variant="primary" onClick={async () => ((await save()) ? proceed() : reset())}>
            Save and go
          </Button>
        )}
      </Actions>
    </Dialog>
  );
}
