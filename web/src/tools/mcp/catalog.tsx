import clsx from "clsx";
import { Check, KeyRound } from "lucide-react";
import { useUrlState } from "@/lib/search";
import { Badge } from "@/ui/badge";
import { Button } from "@/ui/button";
import type { Server } from "../queries";
import { announce } from "./dialogs";
import { useLaunchServer, useMayManage } from "./mutations";

type Props = { server: Server; description: string; source: string; onSetUp: () => void };

const reveal = (card: HTMLElement | null) => void card?.scrollIntoView({ block: "nearest" });

export function CatalogCard({ server, description, source, onSetUp }: Props) {
  const [search, update] = useUrlState();
  // A link can name a server that has not been added, and so has no row above.
  const wanted = search.server === server.key && !server.saved;
  const allowed = useMayManage()(server.transport);
  const launch = useLaunchServer();
  const add = () =>
    launch.mutate(server.key, {
      onSuccess({ server: saved }) {
        announce(saved);
        update({ server: saved.key }, { replace: true });
      },
    });
  return (
    <li
      aria-label={`${server.name} in the catalog`}
      ref={wanted ? reveal : undefined}
      className={clsx(
        "flex min-w-0 flex-col gap-1.5 rounded-lg border p-3.5",
        wanted && "border-accent bg-accent-wash",
      )}
    >
      <div className="flex h-6 items-center gap-2">
        <h3 className="truncate font-medium">{server.name}</h3>
        {!server.first_party && <Badge>Community</Badge>}
        <span className="ml-auto flex">
          {server.saved && !launch.isPending ? (
            <Badge tone="success" icon={Check}>
              Added
            </Badge>
          ) : (
            <Button
              size="sm"
              icon={server.launchable ? undefined : KeyRound}
              disabled={!allowed || launch.isPending}
              onClick={server.launchable ? add : onSetUp}
            >
              {launch.isPending ? "Installing…" : server.launchable ? "Add" : "Set up"}
            </Button>
          )}
        </span>
      </div>
      <p className="flex-1 text-sm text-soft">{description}</p>
      <p className="flex items-baseline justify-between gap-3 text-muted">
        <code className="text-xs wrap-anywhere">{source}</code>
        <a href={server.docs_url ?? undefined} target="_blank" rel="noreferrer" className="link shrink-0 text-sm">
          Docs
        </a>
      </p>
    </li>
  );
}
