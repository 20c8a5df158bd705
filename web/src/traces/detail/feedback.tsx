import { useMutation, useQueryClient } from "@tanstack/react-query";
import { ThumbsDown, ThumbsUp, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, type Schemas } from "@/api/client";
import { useCan, useConsole } from "@/api/console";
import { submitOnModEnter } from "@/lib/hotkeys";
import { Badge } from "@/ui/badge";
import { Button, IconButton } from "@/ui/button";
import { ConfirmDialog } from "@/ui/dialog";
import { Form, TextArea } from "@/ui/field";
import { Time } from "@/ui/time";
import { type Trace, traceQuery } from "../queries";

type Score = Schemas["Score"];

function useScores({ trace_id }: Trace) {
  const client = useQueryClient();
  const onSuccess = () => client.invalidateQueries({ queryKey: traceQuery(trace_id).queryKey.slice(0, 2) });
  return {
    add: useMutation({
      mutationFn: (body: Schemas["NewScore"]) => api.post("/api/traces/{id}/scores", { path: { id: trace_id }, body }),
      onSuccess,
    }),
    remove: useMutation({
      mutationFn: (score: Score) =>
        api.delete("/api/traces/{id}/scores/{score_id}", { path: { id: trace_id, score_id: score.id } }),
      onSuccess,
    }),
  };
}

const newestFirst = (scores: Score[]) => scores.toSorted((a, b) => Date.parse(b.created_at) - Date.parse(a.created_at));

/** Pressing your own thumb again takes it back. Other thumbs stay on record, and the newest one counts. */
export function Thumbs({ trace }: { trace: Trace }) {
  const { add, remove } = useScores(trace);
  const { user } = useConsole();
  const disabled = !useCan("edit_evaluations");
  const newest = newestFirst(trace.scores).find((score) => score.name === "feedback");

  function press(value: number) {
    if (add.isPending || remove.isPending) return;
    if (newest?.value === value && newest.author === user && !newest.comment) return remove.mutate(newest);
    if (newest && newest.id === add.data?.score.id) remove.mutate(newest);
    add.mutate({ name: "feedback", value });
  }

  return (
    <div className="flex gap-0.5">
      <IconButton
        icon={ThumbsUp}
        label="Good answer"
        aria-pressed={trace.feedback === 1}
        disabled={disabled}
        onClick={() => press(1)}
      />
      <IconButton
        icon={ThumbsDown}
        label="Bad answer"
        aria-pressed={trace.feedback === 0}
        disabled={disabled}
        onClick={() => press(0)}
      />
    </div>
  );
}

export function Notes({ trace }: { trace: Trace }) {
  const { add, remove } = useScores(trace);
  const [draft, setDraft] = useState("");
  const [doomed, setDoomed] = useState<Score>();
  const [mayScore, mayDelete] = [useCan("edit_evaluations"), useCan("delete_traces")];
  const ready = draft.trim() !== "" && !add.isPending;
  const save = () => ready && add.mutate({ name: "note", comment: draft.trim() }, { onSuccess: () => setDraft("") });

  return (
    <>
      <Form onSubmit={save}>
        <div className="flex items-end gap-2">
          <TextArea
            label="Note"
            placeholder={mayScore ? "Leave a note on this trace" : "You lack the permission to leave a note"}
            disabled={!mayScore}
            maxLength={10_000}
            value={draft}
            onChange={(event) => setDraft(event.target.value)}
            onKeyDown={submitOnModEnter}
          />
          <Button type="submit" disabled={!ready}>
            Add note
          </Button>
        </div>
      </Form>
      {trace.scores.length > 0 && (
        <ul aria-label="Thumbs, notes and scores" className="divide-y rounded-md border">
          {newestFirst(trace.scores).map((score) => (
            <li key={score.id} className="py-1.5 pr-1.5 pl-2.5">
              <div className="flex items-center gap-2 text-sm text-muted">
                <ScoreBadge score={score} />
                <span className="min-w-0 flex-1 truncate">
                  {score.author && `${score.author} · `}
                  <Time at={score.created_at} />
                </span>
                {(mayScore || mayDelete) && (
                  <IconButton size="sm" icon={Trash2} label="Remove" onClick={() => setDoomed(score)} />
                )}
              </div>
              {score.comment && <p className="mt-1 whitespace-pre-wrap wrap-anywhere">{score.comment}</p>}
            </li>
          ))}
        </ul>
      )}
      {doomed && (
        <ConfirmDialog
          title={`Remove this ${doomed.name === "feedback" ? "thumb" : doomed.value === null ? "note" : "score"}?`}
          description={
            doomed.comment ? `“${doomed.comment.slice(0, 200)}” goes for everyone.` : "It goes for everyone."
          }
          action="Remove"
          state={{ isPending: remove.isPending, error: null }}
          onConfirm={() => remove.mutate(doomed, { onSettled: () => setDoomed(undefined) })}
          onClose={() => setDoomed(undefined)}
        />
      )}
    </>
  );
}

function ScoreBadge({ score: { name, value } }: { score: Score }) {
  if (name !== "feedback") return <Badge>{value === null ? name : `${name} ${value}`}</Badge>;
  return (
    <Badge tone={value ? "success" : "danger"} icon={value ? ThumbsUp : ThumbsDown}>
      {value ? "Good" : "Bad"}
    </Badge>
  );
}
