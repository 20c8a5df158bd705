import { Play } from "lucide-react";
import type { ComponentProps } from "react";
import { ApiError } from "@/api/client";
import { useCan } from "@/api/console";
import { isBooting } from "@/sandboxes/queries";
import { NoIsolation } from "@/sandboxes/status";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { Actions } from "@/ui/field";
import { toast } from "@/ui/toast";
import { bootProject, type Project, useProjectMutation } from "../queries";

const asksFirst = (error: Error | null) => error instanceof ApiError && error.body.code === "confirmation_required";

/** For a request that may be a project's first boot. Render `dialog`: it asks, and sends the request again. */
export function useConfirmingBoot<Reply>(
  send: (confirm: boolean) => Promise<Reply>,
  onSuccess?: (reply: Reply) => void,
) {
  const mutation = useProjectMutation(send);
  const start = (confirm: boolean) =>
    mutation.mutate(confirm, { onSuccess, onError: (error) => asksFirst(error) || toast(error.message, "danger") });
  const dialog = asksFirst(mutation.error) && (
    <Dialog title="Boot it on this machine?" description={mutation.error?.message} onClose={mutation.reset}>
      <NoIsolation />
      <Actions>
        <Button onClick={mutation.reset}>Cancel</Button>
        <Button variant="primary" onClick={() => start(true)}>
          Boot it
        </Button>
      </Actions>
    </Dialog>
  );
  return { start: () => start(false), isPending: mutation.isPending, dialog };
}

type Props = { project: Project } & Pick<ComponentProps<typeof Button>, "variant" | "size" | "children">;

/** Boots, or resumes a boot that failed. It shows nothing while the sandbox serves, or to one who may not boot. */
export function BootButton({ project, variant = "primary", size, children }: Props) {
  const { sandbox } = project;
  const boot = useConfirmingBoot((confirm) => bootProject(project, { confirm }));
  if (!useCan("run_commands") || sandbox?.status === "ready") return null;
  const isBusy = boot.isPending || Boolean(sandbox && isBooting(sandbox));
  return (
    <>
      <Button variant={variant} size={size} icon={Play} disabled={isBusy} onClick={boot.start}>
        {isBusy ? "Booting…" : (children ?? (sandbox ? "Boot again" : "Boot the app"))}
      </Button>
      {boot.dialog}
    </>
  );
}
