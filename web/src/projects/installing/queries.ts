import { useQuery } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { refreshOn } from "@/api/live";
import type { Publisher } from "@/sandboxes/publishing/queries";

export type Install = Schemas["Install"];

const ROUTE = "/api/projects/{project_id}/install_pull_request";
const BOOTING = "The sandbox had stopped, so a new one is booting. Try again once it is ready.";

export function installPublisher(project_id: string): Publisher {
  const path = { project_id };
  return {
    key: ["projects", project_id, "install"],
    read: (signal) => api.get(ROUTE, { path, signal }),
    async preview(body, signal) {
      const reply = await api.post(`${ROUTE}/preview`, { path, body, signal });
      if (!("files" in reply)) throw new Error(BOOTING);
      return reply;
    },
    async publish(body) {
      const { pull_request } = await api.post(ROUTE, { path, body });
      if (!pull_request) throw new Error(BOOTING);
      return { pull_request };
    },
    async patch(body) {
      const reply = await api.stream(`${ROUTE}/patch`, { path, body });
      if (reply.status === 202) throw new Error(BOOTING);
      return reply;
    },
  };
}

/** It has the key of the card's own query, so that the two make one request. */
export const useInstall = (project_id: string) =>
  useQuery({
    queryKey: [...installPublisher(project_id).key, "pull_request"],
    queryFn: ({ signal }) => api.get(ROUTE, { path: { project_id }, signal }),
    // A patch is applied in a terminal, from which the person then comes back.
    staleTime: 0,
    refetchOnWindowFocus: true,
    meta: refreshOn("pull_request", "sandbox", "project"),
  });
