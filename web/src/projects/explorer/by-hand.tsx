import { useQuery } from "@tanstack/react-query";
import { Hand, Save } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useCan } from "@/api/console";
import { browserQuery, useStartBrowser, useStopBrowser } from "@/sandboxes/browser/queries";
import { Button } from "@/ui/button";
import { FormError } from "@/ui/field";
import { toast } from "@/ui/toast";
import { LiveBrowser } from "./live";
import { useSaveBrowser } from "./queries";
import { Way } from "./way";

type Props = { projectId: string; sandboxId: string; state: ReactNode };

/** A browser that it has started, it stops again. */
export function ByHand({ projectId, sandboxId, state }: Props) {
  const [isOpen, setOpen] = useState(false);
  const isRunning = useQuery(browserQuery(sandboxId)).data?.browser?.status === "running";
  const [start, stop, save] = [useStartBrowser(sandboxId), useStopBrowser(sandboxId), useSaveBrowser(projectId)];
  const mayStart = useCan("run_commands");
  const open = () => (isRunning ? setOpen(true) : start.mutate({}, { onSuccess: () => setOpen(true) }));
  const close = () => {
    if (start.isSuccess) stop.mutate();
    for (const each of [start, save]) each.reset();
    setOpen(false);
  };
  const saved = () => {
    toast("The browser's sign-in is saved.");
    close();
  };
  const isShown = isOpen && isRunning;
  const error = start.error ?? save.error;
  const actions = isShown ? (
    <>
      <Button onClick={close}>Cancel</Button>
      <Button
        variant="primary"
        icon={Save}
        disabled={save.isPending}
        onClick={() => save.mutate(undefined, { onSuccess: saved })}
      >
        Save the browser's sign-in
      </Button>
    </>
  ) : (
    <Button icon={Hand} disabled={start.isPending || !(isRunning || mayStart)} onClick={open}>
      {start.isPending ? "Starting the browser…" : "Sign in by hand"}
    </Button>
  );
  return (
    <Way title="By hand" state={isShown ? "Sign in below, and then save." : state} actions={actions}>
      {error && <FormError error={error} />}
      {isShown && <LiveBrowser sandboxId={sandboxId} />}
    </Way>
  );
}
