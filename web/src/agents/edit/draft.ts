import { useState } from "react";
import { ApiError } from "@/api/client";
import { useCan } from "@/api/console";
import { toast } from "@/ui/toast";
import { type Agent, useChangeAgent } from "../queries";
import { type Editor, type Edits, fieldsOf, formOf, realEdits } from "./form";

/** Edits lie over the saved agent, so what others save meanwhile shows in every field that was not edited here. */
export function useDraft(agent: Agent) {
  const mayEdit = useCan("edit_agents");
  const change = useChangeAgent(agent.id);
  const [draft, setDraft] = useState<{ edits: Edits; base?: number }>({ edits: {} });
  const saved = formOf(agent);
  const edits = realEdits(draft.edits, saved);
  const changed = Object.keys(edits);
  const overtaken = change.error instanceof ApiError && change.error.status === 409;

  const editor: Editor = {
    form: { ...saved, ...edits },
    edit(more) {
      if (!changed.length && change.error) change.reset();
      setDraft((now) => ({
        edits: realEdits({ ...now.edits, ...more }, saved),
        base: changed.length ? now.base : agent.version_number,
      }));
    },
    locked: (field) => !mayEdit || !agent.editable.includes(field),
  };

  async function save(overwrite = false): Promise<boolean> {
    if (!changed.length || change.isPending) return false;
    try {
      const reply = await change.mutateAsync(() => ({
        agent: fieldsOf(edits),
        base_version: overwrite ? undefined : draft.base,
      }));
      const version = reply.agent.version_number;
      // What was typed while it was being saved stays.
      setDraft((now) => ({ edits: realEdits(now.edits, editor.form), base: version }));
      toast(version > agent.version_number ? `Saved as v${version}` : "Saved");
      return true;
    } catch {
      return false;
    }
  }

  function discard() {
    setDraft({ edits: {} });
    change.reset();
  }

  return { editor, changed, save, discard, overtaken, error: change.error, saving: change.isPending };
}
