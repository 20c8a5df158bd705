import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import clsx from "clsx";
import { ChevronRight, Pencil, Trash2 } from "lucide-react";
import { useCan } from "@/api/console";
import { formatCount, formatDuration, plural } from "@/lib/format";
import { useUrlState } from "@/lib/search";
import { SandboxLink, sandboxIdIn } from "@/sandboxes/against";
import { Badge } from "@/ui/badge";
import { Button, IconButton } from "@/ui/button";
import { Callout } from "@/ui/callout";
import { Loaded } from "@/ui/states";
import { Table, Td, Th, TwoLines } from "@/ui/table";
import { toast } from "@/ui/toast";
import type { Tone } from "@/ui/tone";
import { USAGE_HEAD, UsageCells } from "../figures";
import { type Server, serverQuery } from "../queries";
import { useHours } from "../window";
import { lineOf } from "./command-line";
import { useMayManage, useTestServer } from "./mutations";

function standingOf(server: Server): [string, Tone] {
  if (sandboxIdIn(server.key)) return ["Sandbox", "neutral"];
  if (!server.saved) return server.configured_by.length ? ["Not set up", "warning"] : ["Seen in traces", "neutral"];
  if (server.error) return ["Unreachable", "danger"];
  if (!server.checked_at) return ["Not connected yet", "neutral"];
  if (server.calls) return ["Active", "success"];
  return server.configured_by.length ? ["Ready", "accent"] : ["On no agent yet", "neutral"];
}

type Props = { server: Server; onEdit: () => void; onRemove: () => void };

export function ServerItem({ server, onEdit, onRemove }: Props) {
  const [search, update] = useUrlState();
  const open = search.server === server.key;
  const [standing, tone] = standingOf(server);
  const sandboxId = sandboxIdIn(server.key);
  const address = server.url ?? (server.command && lineOf([server.command, ...server.args]));
  const agents = [...new Set([...server.configured_by, ...server.agents])].join(", ");
  return (
    <li aria-label={server.name}>
      <div className="flex flex-wrap items-center gap-x-4 gap-y-2 px-4 py-3">
        <div className="min-w-0 flex-1 basis-72 space-y-0.5">
          <h3 className="flex items-center gap-2">
            <button
              type="button"
              aria-expanded={open}
              onClick={() => update({ server: open ? undefined : server.key }, { replace: true })}
              className="flex min-w-0 items-center gap-1.5 font-medium"
            >
              <ChevronRight className={clsx("text-muted", open && "rotate-90")} />
              <span className="truncate">{server.name}</span>
            </button>
            <Badge tone={tone}>{standing}</Badge>
          </h3>
          {server.saved && (
            <p className={clsx("pl-5 font-mono text-sm text-muted", open ? "wrap-anywhere" : "truncate")}>{address}</p>
          )}
          <p className="truncate pl-5 text-sm text-muted tabular-nums">
            {plural(server.tool_count, "tool")}
            {server.calls > 0 && (
              <>
                {" · "}
                <Link to="/tools" search={{ server: server.key, hours: search.hours }} className="link">
                  {plural(server.calls, "call")}
                  {server.errors > 0 && `, ${formatCount(server.errors)} failed`}
                </Link>
              </>
            )}
            {agents && ` · ${agents}`}
          </p>
        </div>
        {sandboxId ? (
          <SandboxLink id={sandboxId} className="link text-sm max-sm:pl-5" />
        ) : (
          <ServerActions server={server} onEdit={onEdit} onRemove={onRemove} />
        )}
      </div>
      {server.error && (
        <div className="px-4 pb-3">
          <Callout tone="danger" title="The last connection failed">
            <p className="whitespace-pre-wrap">{server.error}</p>
          </Callout>
        </div>
      )}
      {open && <ServerTools serverKey={server.key} />}
    </li>
  );
}

function ServerActions({ server, onEdit, onRemove }: Props) {
  const [, update] = useUrlState();
  const mayChange = useMayManage()(server.transport);
  const test = useTestServer();
  const runTest = () =>
    test.mutate(server.key, {
      onSuccess({ ok, tools, latency_ms }) {
        if (!ok) return toast(`Could not connect to ${server.name}`, "danger");
        toast(`${server.name} listed ${plural(tools.length, "tool")} in ${formatDuration(latency_ms)}`);
        update({ server: server.key }, { replace: true });
      },
    });
  // One of the catalog's is added from its card.
  if (!useCan("manage_settings") || (server.known && !server.saved)) return null;
  return (
    <div className="flex items-center gap-1 max-sm:pl-5">
      {!server.saved && <Button onClick={onEdit}>Set up</Button>}
      {server.saved && mayChange && (
        <>
          <Button disabled={test.isPending} onClick={runTest}>
            {test.isPending ? "Testing…" : "Test"}
          </Button>
          <IconButton icon={Pencil} label={`Change ${server.name}`} onClick={onEdit} />
        </>
      )}
      {server.saved && <IconButton icon={Trash2} label={`Remove ${server.name}`} onClick={onRemove} />}
    </div>
  );
}

function ServerTools({ serverKey }: { serverKey: string }) {
  const query = useQuery(serverQuery(serverKey, useHours()));
  const head = (
    <>
      <Th>Tool</Th>
      {USAGE_HEAD}
    </>
  );
  return (
    <div className="border-t">
      <Loaded query={query}>
        {({ tools, since }) =>
          tools.length ? (
            <Table label={`Tools of ${serverKey}`} head={head}>
              {tools.map((tool) => (
                <tr key={tool.name}>
                  <Td title={tool.description ?? undefined}>
                    <TwoLines under={tool.description}>
                      <code className="text-sm font-medium">{tool.base_name}</code>
                    </TwoLines>
                  </Td>
                  <UsageCells tool={tool} since={since} />
                </tr>
              ))}
            </Table>
          ) : (
            <p className="px-4 py-3 text-muted">It has listed no tools.</p>
          )
        }
      </Loaded>
    </div>
  );
}
