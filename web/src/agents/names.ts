import { queryOptions } from "@tanstack/react-query";
import { api } from "@/api/client";
import { refreshOn } from "@/api/live";

export type NamedAgent = { id: string; label: string; status: string };

/** Every agent, under a label that is its alone: two may have one name. */
export const agentNamesQuery = queryOptions({
  queryKey: ["agents", "names"],
  async queryFn({ signal }): Promise<NamedAgent[]> {
    const { agents } = await api.get("/api/agents", { signal });
    const named = Map.groupBy(agents, (agent) => agent.name);
    const labelled = agents.map(({ id, name, slug, status }) => ({
      id,
      status,
      label: named.get(name)?.length === 1 ? name : `${name} (${slug})`,
    }));
    return labelled.sort((a, b) => a.label.localeCompare(b.label));
  },
  staleTime: 0,
  meta: refreshOn("agent"),
});
