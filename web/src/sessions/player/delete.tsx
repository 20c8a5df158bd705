import { useMutation } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { useState } from "react";
import { api } from "@/api/client";
import { useCan } from "@/api/console";
import { plural } from "@/lib/format";
import { formatMoment } from "@/lib/time";
import { IconButton } from "@/ui/button";
import { ConfirmDialog } from "@/ui/dialog";
import { Menu } from "@/ui/menu";
import { toast } from "@/ui/toast";
import type { Timeline } from "./queries";

type Recording = Timeline["recordings"][number];
type Props = { recordings: Recording[]; onDeleted: (id: string) => void };

const SOURCES = { dashboard: "Workbench visit", agent: "Agent’s browser" };

const nameOf = (recording: Recording) =>
  `${SOURCES[recording.source]}, ${formatMoment(recording.first_ms ?? recording.created_at)}`;

export function DeleteRecording({ recordings, onDeleted }: Props) {
  const [chosen, choose] = useState<Recording>();
  const remove = useMutation({
    mutationFn: (id: string) => api.delete("/api/session_recordings/{recording_id}", { path: { recording_id: id } }),
    onSuccess(_, id) {
      choose(undefined);
      toast("Recording deleted");
      onDeleted(id);
    },
    meta: { showsOwnError: true },
  });
  if (!useCan("manage_recordings")) return null;
  function ask(recording: Recording | undefined) {
    remove.reset();
    choose(recording);
  }
  return (
    <>
      {recordings.length === 1 && (
        <IconButton icon={Trash2} label="Delete the recording" onClick={() => ask(recordings[0])} />
      )}
      {recordings.length > 1 && (
        <Menu
          label="Recordings"
          trigger={<IconButton icon={Trash2} label="Delete a recording" />}
          items={recordings.map((recording) => ({
            label: nameOf(recording),
            hint: plural(recording.event_count, "event"),
            onSelect: () => ask(recording),
          }))}
        />
      )}
      {chosen && (
        <ConfirmDialog
          title={`Delete this recording of ${plural(chosen.event_count, "event")}?`}
          description={`${nameOf(chosen)}. Its pages and its entries in the browser lane go. Messages, model calls, tool calls and traces stay.`}
          action="Delete"
          state={remove}
          onConfirm={() => remove.mutate(chosen.id)}
          onClose={() => choose(undefined)}
        />
      )}
    </>
  );
}
