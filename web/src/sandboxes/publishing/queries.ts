import { keepPreviousData, queryOptions, useMutation, useQueryClient } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { refreshOn } from "@/api/live";
import { saveFile } from "@/lib/download";

export type PullRequest = Schemas["PullRequestRow"];
export type PreviewedFile = Schemas["PreviewedFile"];

/** The routes behind a card and its dialog. */
export type Publisher = {
  key: string[];
  read: (signal: AbortSignal) => Promise<Schemas["Publishing"]>;
  preview: (body: Schemas["PreviewRequest"], signal: AbortSignal) => Promise<Schemas["ChangesPreview"]>;
  publish: (body: Schemas["PublishRequest"]) => Promise<Schemas["PullRequestReply"]>;
  patch: (body: Schemas["PatchRequest"]) => Promise<Response>;
};

export function sandboxPublisher(sandbox_id: string): Publisher {
  const path = { sandbox_id };
  return {
    key: ["sandboxes", sandbox_id],
    read: (signal) => api.get("/api/sandboxes/{sandbox_id}/pull_request", { path, signal }),
    preview: (body, signal) => api.post("/api/sandboxes/{sandbox_id}/pull_request/preview", { path, body, signal }),
    publish: (body) => api.post("/api/sandboxes/{sandbox_id}/pull_request", { path, body }),
    patch: (body) => api.stream("/api/sandboxes/{sandbox_id}/pull_request/patch", { path, body }),
  };
}

export const isUnderWay = (pull?: PullRequest | null) => pull?.status === "queued" || pull?.status === "running";

export const takesUpdates = (pull?: PullRequest | null) => pull?.state === "draft" || pull?.state === "open";

export const publishingQuery = (publisher: Publisher) =>
  queryOptions({
    queryKey: [...publisher.key, "pull_request"],
    queryFn: ({ signal }) => publisher.read(signal),
    refetchInterval: ({ state }) => !!state.data?.pull_request && 61_000,
    meta: refreshOn("pull_request", "sandbox"),
  });

export const changesQuery = (publisher: Publisher) =>
  queryOptions({
    queryKey: [...publisher.key, "changes"],
    queryFn: ({ signal }) => publisher.preview({}, signal),
    staleTime: 0,
    meta: refreshOn("code_session"),
  });

/** It is read again only when asked, so that what is sent is what the person has seen. */
export const previewQuery = (publisher: Publisher, body: Schemas["PreviewRequest"]) =>
  queryOptions({
    queryKey: ["previews", ...publisher.key, body],
    queryFn: ({ signal }) => publisher.preview(body, signal),
    placeholderData: keepPreviousData,
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
  });

export function usePublish(publisher: Publisher) {
  const client = useQueryClient();
  return useMutation({
    mutationFn: publisher.publish,
    onSettled: () => client.invalidateQueries({ queryKey: publisher.key }),
    meta: { showsOwnError: true },
  });
}

export const useSavePatch = (publisher: Publisher) =>
  useMutation({
    mutationFn: async (body: Schemas["PatchRequest"]) => {
      const reply = await publisher.patch(body);
      const name = /filename="(.+)"/.exec(reply.headers.get("Content-Disposition") ?? "")?.[1] ?? "changes.patch";
      const address = URL.createObjectURL(await reply.blob());
      saveFile(address, name);
      setTimeout(() => URL.revokeObjectURL(address), 60_000);
      return name;
    },
    meta: { showsOwnError: true },
  });
