import { useQuery } from "@tanstack/react-query";
import { SquareTerminal } from "lucide-react";
import { useUrlState } from "@/lib/search";
import { formatMinute } from "@/lib/time";
import { EmptyState, Loaded } from "@/ui/states";
import { Time } from "@/ui/time";
import { shortId } from "../against";
import type { Sandbox } from "../queries";
import { Composer } from "./composer";
import { type CodeSessionRow, codeSessionsQuery } from "./queries";
import { CodeSessionView } from "./session";
import { CodeStatus, runnerAndModel } from "./status";

export function CodeSessions({ sandbox }: { sandbox: Sandbox }) {
  const [search, update] = useUrlState();
  const open = (session: string) => update({ session });
  const isReady = sandbox.status === "ready";
  return (
    <Loaded query={useQuery(codeSessionsQuery(sandbox.id))}>
      {({ code_sessions: sessions, runners }) => {
        const shown = sessions.find(({ id }) => id === search.session) ?? sessions[0];
        const isBusy = sessions.some((each) => each.diff_pending);
        if (!shown && !isReady) return <EmptyState icon={SquareTerminal} title="No code session ran in this sandbox" />;
        return (
          <div className="grid grid-cols-1 items-start gap-x-8 gap-y-6 lg:grid-cols-[26rem_minmax(0,1fr)]">
            <div className="min-w-0 space-y-5">
              {isReady && <Composer sandbox={sandbox} runners={runners} isBusy={isBusy} onStarted={open} />}
              {shown && (
                <ol aria-label="Sessions" className="max-h-96 space-y-0.5 overflow-y-auto">
                  {sessions.map((each) => (
                    <Listed key={each.id} session={each} isShown={each === shown} onOpen={() => open(each.id)} />
                  ))}
                </ol>
              )}
            </div>
            {shown ? (
              <CodeSessionView sandboxId={sandbox.id} id={shown.id} />
            ) : (
              <EmptyState
                icon={SquareTerminal}
                title="No code sessions yet"
                description="Write a prompt, and a coding agent edits this checkout. You see each step as it happens, and then the diff. Nothing is published until you say so."
              />
            )}
          </div>
        );
      }}
    </Loaded>
  );
}

function Listed({ session, isShown, onOpen }: { session: CodeSessionRow; isShown: boolean; onOpen: () => void }) {
  return (
    <li>
      <button
        type="button"
        aria-current={isShown}
        onClick={onOpen}
        className="block w-full rounded-md px-2 py-1.5 text-left -outline-offset-2 hover:bg-hover aria-[current=true]:bg-pressed"
      >
        <span className="flex items-center gap-2">
          <span className="min-w-0 flex-1 truncate">{session.prompt ?? `Session ${shortId(session.id)}`}</span>
          <CodeStatus session={session} />
        </span>
        <span className="block truncate text-sm text-soft">
          {runnerAndModel(session)} · <Time at={session.created_at} format={formatMinute} />
        </span>
      </button>
    </li>
  );
}
