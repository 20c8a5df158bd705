import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { CirclePlay, SearchX } from "lucide-react";
import { useEffect } from "react";
import { ApiError } from "@/api/client";
import { plural } from "@/lib/format";
import { useUrlState } from "@/lib/search";
import { Pager } from "@/runs/interactions/list/controls";
import { Button, buttonStyle } from "@/ui/button";
import { Snippet } from "@/ui/code";
import { LiveIndicator } from "@/ui/live-indicator";
import { Page } from "@/ui/page";
import { ServerMessage } from "@/ui/server-message";
import { EmptyState, Loaded } from "@/ui/states";
import { Filters } from "./filters";
import { lastPlace } from "./place";
import { askedBy, sessionsQuery } from "./queries";
import { SessionTable } from "./table";

const ONLY_UNATTACHED =
  "A browser that a conversation or an evaluation replay used plays with it, and is marked Recorded there.";

export default function SessionsPage() {
  const [search] = useUrlState();
  const asked = askedBy(search);
  const query = useQuery(sessionsQuery(asked));
  const { data, error } = query;
  useEffect(() => void Object.assign(lastPlace, { search }), [search]);

  const beside = (
    <>
      <LiveIndicator />
      {data && (
        <span className="whitespace-nowrap text-sm text-muted tabular-nums">
          {data.total_is_capped && "More than "}
          {plural(data.total, "session")}
        </span>
      )}
    </>
  );
  return (
    <Page title="Sessions" beside={beside} actions={<Filters />}>
      <div key={JSON.stringify(asked)} className="relative flex min-h-0 flex-1 flex-col overflow-y-auto">
        {error instanceof ApiError && error.status === 422 ? (
          <NoMatch title="A filter in this link cannot be read" reason={error.message} />
        ) : (
          <Loaded query={query}>
            {(page) =>
              page.sessions.length ? (
                <div>
                  <SessionTable page={page} />
                  <Pager next={page.next_before} />
                </div>
              ) : Object.keys(asked).length ? (
                <NoMatch title="No sessions match" reason={search.source === "agent" ? ONLY_UNATTACHED : undefined} />
              ) : (
                <NoneYet />
              )
            }
          </Loaded>
        )}
      </div>
    </Page>
  );
}

function NoMatch({ title, reason }: { title: string; reason?: string }) {
  const navigate = useNavigate();
  return (
    <EmptyState icon={SearchX} title={title} description={reason && <ServerMessage text={reason} />}>
      <Button onClick={() => navigate({ to: "/sessions" })}>Clear the filters</Button>
    </EmptyState>
  );
}

function NoneYet() {
  return (
    <EmptyState
      icon={CirclePlay}
      title="Nothing to replay yet"
      description="Talk to an agent or run an evaluation, and play it back here: messages, model calls, tools and the browser on one time axis. Your app's traces become a session when they carry the same conversation id."
    >
      <Snippet code={'span.set_attribute("gen_ai.conversation.id", chat_id)'} />
      <Link to="/agents" className={buttonStyle({ variant: "primary" })}>
        Go to agents
      </Link>
      <Link to="/evaluations" className={buttonStyle()}>
        Go to evaluations
      </Link>
    </EmptyState>
  );
}
