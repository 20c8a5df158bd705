import { useMutation, useQueryClient } from "@tanstack/react-query";
import { api } from "@/api/client";
import type { ModelChoice } from "@/settings/providers/model-picker";
import { runQuery } from "../detail/queries";

export type Outgoing = { prompt: string; files: File[] };

/** With the conversation that was open, and the id of its last message then. */
export type Sent = Outgoing & { to: string | undefined; after: number };

type Setup = {
  agentId: string;
  action: string;
  override: ModelChoice | undefined;
  sandboxId: string | undefined;
  /** The id of the pinned conversation, which is made with its first message. */
  conversation: () => Promise<string>;
};

/** Starts a run. It has succeeded once the run's page can be shown. */
export function useSend({ agentId, action, override, sandboxId, conversation }: Setup) {
  const client = useQueryClient();
  return useMutation({
    async mutationFn({ prompt, files }: Sent) {
      const fields = {
        prompt,
        action_name: action,
        context_id: await conversation(),
        ...(sandboxId && { sandbox_id: sandboxId }),
      };
      const params = { provider_override: override?.provider, model_override: override?.model };
      const body = files.length ? asForm({ ...fields, params: JSON.stringify(params) }, files) : { ...fields, params };
      const { run } = await api.post("/api/agents/{agent_id}/execute", { path: { agent_id: agentId }, body });
      void client.invalidateQueries({ queryKey: ["conversations", agentId] });
      await client.prefetchQuery(runQuery(run.id));
      return run;
    },
    gcTime: 0,
    meta: { showsOwnError: true },
  });
}

function asForm(fields: Record<string, string>, files: File[]): FormData {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  for (const file of files) form.append("attachments[]", file);
  return form;
}
