import { Link } from "@tanstack/react-router";
import { BookMarked, type LucideIcon } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useCan } from "@/api/console";
import { Badge } from "@/ui/badge";
import { Button, buttonStyle } from "@/ui/button";
import { ConfirmDialog } from "@/ui/dialog";
import { Identity } from "@/ui/identity";
import { Card } from "@/ui/page";
import { ChooseDialog } from "./choose-dialog";
import { type Repository, useUnlink } from "./queries";

type Props = {
  login: string;
  icon: LucideIcon;
  /** With none, it is the OAuth connection. */
  installationId?: string;
  badge: ReactNode;
  detail: ReactNode;
  actions: ReactNode;
  removal: { action: string; description: string };
  repositories: Repository[];
  /** GitHub serves none of them for now. */
  blocked?: boolean;
  children?: ReactNode;
};

/** An account on GitHub that the console reaches, over the repositories that were chosen from it. */
export function Account({ login, icon, installationId, removal, repositories, ...parts }: Props) {
  const [open, setOpen] = useState<"choosing" | "removing">();
  const unlink = useUnlink(installationId);
  const mayManage = useCan("manage_github");
  const close = () => setOpen(undefined);
  return (
    <Card>
      <div className="space-y-3 px-4 py-3">
        <Identity icon={icon} name={login} as="h3" badge={parts.badge} about={parts.detail}>
          {mayManage && (
            <div className="flex flex-wrap items-center gap-1.5">
              <Button variant={repositories.length ? "secondary" : "primary"} onClick={() => setOpen("choosing")}>
                Choose repositories
              </Button>
              {parts.actions}
              <Button variant="ghost" onClick={() => setOpen("removing")}>
                {removal.action}
              </Button>
            </div>
          )}
        </Identity>
        {parts.children}
      </div>
      <ul aria-label={`Chosen from ${login}`} className="divide-y border-t">
        {repositories.map((repository) => (
          <RepositoryRow key={repository.id} repository={repository} blocked={parts.blocked} />
        ))}
        {!repositories.length && <li className="px-4 py-4 text-center text-muted">No repository is chosen yet.</li>}
      </ul>
      {open === "choosing" && <ChooseDialog account={login} installationId={installationId} onClose={close} />}
      {open === "removing" && (
        <ConfirmDialog
          {...removal}
          title={`${removal.action} ${login}?`}
          state={unlink}
          onConfirm={() => unlink.mutate(undefined, { onSuccess: close })}
          onClose={close}
        />
      )}
    </Card>
  );
}

function RepositoryRow({
  repository: { full_name: name, ...repository },
  blocked,
}: {
  repository: Repository;
  blocked?: boolean;
}) {
  return (
    <li className="flex items-center gap-2 px-4 py-2">
      <BookMarked className="text-muted" />
      <a href={repository.html_url} target="_blank" rel="noreferrer" className="truncate hover:underline">
        {name}
      </a>
      {repository.private && <Badge>Private</Badge>}
      <span className="flex-1" />
      {!blocked && (
        <Link
          to="/sandboxes"
          search={{ start: name }}
          aria-label={`Start sandbox on ${name}`}
          className={buttonStyle({ size: "sm" })}
        >
          Start sandbox
        </Link>
      )}
    </li>
  );
}
