import { useInfiniteQuery, useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { Link, useNavigate, useParams } from "@tanstack/react-router";
import clsx from "clsx";
import { ListTree, Play, Trash2 } from "lucide-react";
import { useEffect, useMemo, useState } from "react";
import { api, isMissing } from "@/api/client";
import { useCan } from "@/api/console";
import { plural } from "@/lib/format";
import { useHotkeys } from "@/lib/hotkeys";
import { useUrlState } from "@/lib/search";
import { ReplayButton } from "@/sessions/replay-link";
import { Badge } from "@/ui/badge";
import { buttonStyle, IconButton } from "@/ui/button";
import { Crumb } from "@/ui/crumb";
import { ConfirmDialog } from "@/ui/dialog";
import { Page } from "@/ui/page";
import { Segmented } from "@/ui/segmented";
import { ErrorState, Loading, NoSuch } from "@/ui/states";
import { lastPlace } from "../list/place";
import { type Interaction, interactionQuery, newestQuery } from "../queries";
import { Facts } from "./facts";
import { Generations } from "./generations";
import { Messages } from "./messages";

const VIEWS = [
  { value: "", label: "Messages" },
  { value: "generations", label: "Generations" },
];

/** The pages, which come newest first, as one interaction. A run may reach over the edge of a page. */
function joined(pages: Interaction[] | undefined): Interaction | undefined {
  if (!pages?.[0]) return undefined;
  const all = <T,>(part: (page: Interaction) => T[], key: (item: T) => unknown) => [
    ...new Map(
      pages
        .toReversed()
        .flatMap(part)
        .map((item) => [key(item), item]),
    ).values(),
  ];
  return {
    ...pages[0],
    messages: all(
      (page) => page.messages,
      (message) => message.id,
    ),
    runs: all(
      (page) => page.runs,
      (run) => run.trace_id,
    ),
    generations: all(
      (page) => page.generations,
      (each) => each.trace_id + each.id,
    ),
  };
}

export default function InteractionPage() {
  const { interactionId } = useParams({ from: "/interactions/$interactionId" });
  const [{ view = "" }, update] = useUrlState();
  const navigate = useNavigate();
  const remove = useMutation({
    mutationFn: (id: string) => api.delete("/api/interactions/{interaction_id}", { path: { interaction_id: id } }),
    onSuccess: () => navigate({ ...list, replace: true }),
    meta: { showsOwnError: true },
  });
  // The event about a deletion can outrun its reply.
  const query = useInfiniteQuery({ ...interactionQuery(interactionId), enabled: remove.isIdle || remove.isError });
  const missing = isMissing(query.error);
  const interaction = useMemo(() => (missing ? undefined : joined(query.data?.pages)), [missing, query.data]);
  const [deleting, setDeleting] = useState(false);
  const list = { to: "/interactions", search: lastPlace.search } as const;
  useHotkeys({ Escape: () => navigate(list) });

  function body() {
    if (missing) {
      return (
        <NoSuch thing="interaction" {...list}>
          Back to interactions
        </NoSuch>
      );
    }
    if (!interaction) return query.error ? <ErrorState error={query.error} onRetry={query.refetch} /> : <Loading />;
    const earlier = query.hasNextPage ? { load: () => query.fetchNextPage(), busy: query.isFetchingNextPage } : null;
    return (
      <>
        <Follow interaction={interaction} id={interactionId} />
        <Facts interaction={interaction} />
        <div className="border-b px-4 py-2 lg:hidden">
          <Segmented
            label="View"
            value={view}
            options={VIEWS}
            onChange={(to) => update({ view: to || undefined }, { replace: true })}
          />
        </div>
        <div className="flex min-h-0 flex-1">
          <div className={clsx("flex min-w-0 flex-1 flex-col", view && "max-lg:hidden")}>
            <Messages interaction={interaction} earlier={earlier} />
          </div>
          <div className={clsx("flex w-full min-w-0 flex-col lg:w-88 lg:border-l", !view && "max-lg:hidden")}>
            <Generations interaction={interaction} />
          </div>
        </div>
      </>
    );
  }

  return (
    <Page
      title={interaction?.display_name ?? "Interaction"}
      before={<Crumb {...list}>Interactions</Crumb>}
      beside={interaction && <Badge>{interaction.source === "platform" ? "Run here" : "From traces"}</Badge>}
      actions={
        interaction && (
          <>
            <ReplayButton kind="context" id={interaction.id} />
            <Actions interaction={interaction} onDelete={() => setDeleting(true)} />
          </>
        )
      }
    >
      {body()}
      {deleting && interaction && (
        <ConfirmDialog
          title={`Delete this conversation of ${plural(interaction.message_count, "message")}?`}
          description="Its runs and their attachments go with it. Their traces stay."
          action="Delete"
          state={remove}
          onConfirm={() => remove.mutate(interaction.id)}
          onClose={() => setDeleting(false)}
        />
      )}
    </Page>
  );
}

/** Reads the interaction again when its newest run or trace has changed. */
function Follow({ interaction, id }: { interaction: Interaction; id: string }) {
  const client = useQueryClient();
  const { data: revision } = useQuery(newestQuery(interaction));
  useEffect(() => {
    if (revision !== undefined) void client.invalidateQueries({ queryKey: interactionQuery(id).queryKey });
  }, [revision, client, id]);
  return null;
}

function Actions({ interaction, onDelete }: { interaction: Interaction; onDelete: () => void }) {
  const { id, agent, source, conversation } = interaction;
  const mayDelete = useCan("run_agents");
  if (source === "platform" && agent) {
    return (
      <>
        <Link
          to="/agents/$agentId/run"
          params={{ agentId: agent.id }}
          search={{ conversation: id }}
          className={buttonStyle({ variant: "primary" })}
        >
          <Play />
          Open in workbench
        </Link>
        {mayDelete && <IconButton icon={Trash2} label="Delete the conversation" onClick={onDelete} />}
      </>
    );
  }
  return conversation ? (
    <Link to="/traces" search={{ conversation }} className={buttonStyle()}>
      <ListTree />
      Its traces
    </Link>
  ) : (
    <Link to="/traces/$traceId" params={{ traceId: id.replace(/^trace-/, "") }} className={buttonStyle()}>
      <ListTree />
      Open the trace
    </Link>
  );
}
