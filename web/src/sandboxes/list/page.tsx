import { useInfiniteQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { Box, Plus } from "lucide-react";
import { NONE } from "@/lib/format";
import { useStepping } from "@/lib/hotkeys";
import { useUrlState } from "@/lib/search";
import { formatDayMinute } from "@/lib/time";
import { Button } from "@/ui/button";
import { Snippet } from "@/ui/code";
import { LinkedRow } from "@/ui/linked-row";
import { Page } from "@/ui/page";
import { PathText } from "@/ui/path-text";
import { EmptyState, Loaded } from "@/ui/states";
import { Table, Td, Th, TwoLines } from "@/ui/table";
import { Time } from "@/ui/time";
import { type Sandbox, sandboxesQuery, sandboxName } from "../queries";
import { Hindrance, StartSandboxDialog } from "../start-dialog";
import { SandboxStatus } from "../status";

export default function SandboxesPage() {
  const [search, update] = useUrlState();
  const navigate = useNavigate();
  const query = useInfiniteQuery(sandboxesQuery);
  const start = (
    <Button variant="primary" icon={Plus} onClick={() => update({ start: "" })}>
      Start sandbox
    </Button>
  );
  return (
    <Page title="Sandboxes" actions={start}>
      <div className="relative flex min-h-0 flex-1 flex-col overflow-y-auto">
        <Loaded query={query}>
          {({ pages }) =>
            pages[0]?.sandboxes.length ? (
              <Sandboxes sandboxes={pages.flatMap((page) => page.sandboxes)} />
            ) : (
              <NoneYet reason={pages[0]?.backend.unavailable_because} />
            )
          }
        </Loaded>
        {query.hasNextPage && (
          <div className="p-3 text-center">
            <Button disabled={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
              Show older ones
            </Button>
          </div>
        )}
      </div>
      {search.start !== undefined && (
        <StartSandboxDialog
          repository={search.start}
          onStarted={({ id }) => navigate({ to: "/sandboxes/$sandboxId", params: { sandboxId: id }, replace: true })}
          onClose={() => update({ start: undefined }, { replace: true })}
        />
      )}
    </Page>
  );
}

function NoneYet({ reason }: { reason?: string | null }) {
  return (
    <EmptyState
      icon={Box}
      title="Try a change before it ships"
      description="A sandbox boots a branch of your app. Evaluate an agent against it, let Claude Code or Codex fix what failed, and open a pull request with the proof."
    >
      <div className="w-full space-y-2 text-left">
        <Snippet code="pilothouse sandboxes start ." label="Copy the command" />
        <Hindrance reason={reason} />
      </div>
    </EmptyState>
  );
}

const pageOf = ({ id }: Sandbox) => ({ to: "/sandboxes/$sandboxId", params: { sandboxId: id } }) as const;

function Sandboxes({ sandboxes }: { sandboxes: Sandbox[] }) {
  const list = useStepping<HTMLDivElement>("td a");
  const navigate = useNavigate();
  const head = (
    <>
      <Th>Checkout</Th>
      <Th className="w-24">Status</Th>
      <Th from="md" className="w-28">
        Commit
      </Th>
      <Th from="sm" className="w-36">
        Started
      </Th>
      <Th from="lg" className="w-36">
        Ends
      </Th>
    </>
  );
  return (
    <div ref={list} className="border-b">
      <Table label="Sandboxes" head={head}>
        {sandboxes.map((sandbox) => (
          <LinkedRow key={sandbox.id} onOpen={() => navigate(pageOf(sandbox))}>
            <Td>
              <TwoLines under={sandbox.error_message?.split("\n")[0] ?? <PathText text={sandbox.repository} />}>
                <Link {...pageOf(sandbox)} className="font-medium outline-none">
                  {sandboxName(sandbox)}
                </Link>
              </TwoLines>
            </Td>
            <Td>
              <SandboxStatus sandbox={sandbox} />
            </Td>
            <Td from="md">
              <span className="font-mono text-sm text-muted">{sandbox.commit?.slice(0, 8) ?? NONE}</span>
            </Td>
            <Td from="sm">
              <Time at={sandbox.created_at} format={formatDayMinute} />
            </Td>
            <Td from="lg">
              <Time at={sandbox.expires_at} format={formatDayMinute} />
            </Td>
          </LinkedRow>
        ))}
      </Table>
    </div>
  );
}
