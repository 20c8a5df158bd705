import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Pencil, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useCan } from "@/api/console";
import { formatCount, plural } from "@/lib/format";
import { formatDayMinute } from "@/lib/time";
import { Badge } from "@/ui/badge";
import { Button, IconButton } from "@/ui/button";
import { Fold } from "@/ui/fold";
import { Loaded } from "@/ui/states";
import { Time } from "@/ui/time";
import { ForgetDialog, MemoryDialog } from "./dialogs";
import { type Memory, memoriesQuery } from "./queries";

const FIRST = 5;
const STEP = 100;
const MOST = 1000;
const FOLD = { characters: 300, lines: 3 };

/** What an agent remembers. Unlike the choice of tools around it, each change is saved at once. */
export function Memories({ agentId, inUse }: { agentId: string; inUse: boolean }) {
  const [limit, setLimit] = useState(FIRST);
  const query = useQuery(memoriesQuery(agentId, limit));
  const mayEdit = useCan("edit_agents");
  const [editing, setEditing] = useState<{ memory?: Memory }>();
  const [deleting, setDeleting] = useState<Memory>();
  if (!inUse && !query.data?.total) return null;

  return (
    <section aria-label="What it remembers" className="border-t bg-sunken pr-4 pl-10">
      <Loaded query={query}>
        {({ memories, total }) => (
          <>
            <div className="flex min-h-10 items-center justify-between gap-3 text-sm text-muted">
              {total ? `It remembers ${plural(total, "thing")}` : "It remembers nothing yet"}
              {mayEdit && (
                <Button size="sm" icon={Plus} onClick={() => setEditing({})}>
                  Add a memory
                </Button>
              )}
            </div>
            <ul>
              {memories.map((memory) => (
                <Entry key={memory.id} memory={memory}>
                  {mayEdit && (
                    <>
                      <IconButton size="sm" icon={Pencil} label="Edit memory" onClick={() => setEditing({ memory })} />
                      <IconButton size="sm" icon={Trash2} label="Delete memory" onClick={() => setDeleting(memory)} />
                    </>
                  )}
                </Entry>
              ))}
            </ul>
            {total > memories.length && limit < MOST && (
              <div className="border-t py-2">
                <Button size="sm" onClick={() => setLimit(Math.min(limit + STEP, MOST))}>
                  Show more ({formatCount(total - memories.length)} left)
                </Button>
              </div>
            )}
          </>
        )}
      </Loaded>
      {editing && <MemoryDialog agentId={agentId} memory={editing.memory} onClose={() => setEditing(undefined)} />}
      {deleting && <ForgetDialog agentId={agentId} memory={deleting} onClose={() => setDeleting(undefined)} />}
    </section>
  );
}

function Entry({ memory, children }: { memory: Memory; children: ReactNode }) {
  return (
    <li className="flex items-start gap-1 border-t py-2">
      <div className="min-w-0 flex-1 space-y-0.5">
        <Fold text={memory.content} size={FOLD}>
          {(shown) => <p className="whitespace-pre-wrap wrap-anywhere">{shown}</p>}
        </Fold>
        <p className="flex flex-wrap items-center gap-x-2 text-sm text-muted">
          {memory.category && <Badge>{memory.category}</Badge>}
          <Time at={memory.created_at} format={formatDayMinute} />
          {memory.run_id ? (
            <Link to="/runs/$runId" params={{ runId: memory.run_id }} className="link">
              Saved in a run
            </Link>
          ) : (
            <span>Added by a person</span>
          )}
        </p>
      </div>
      {children}
    </li>
  );
}
