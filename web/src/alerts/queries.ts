import { queryOptions, useMutation, useQueryClient } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { refreshOn } from "@/api/live";

export type Alert = Schemas["AlertRow"];
export type Channel = Schemas["ChannelRow"];
export type Delivery = Schemas["DeliveryRow"];

export const alertsQuery = queryOptions({
  queryKey: ["alerts", "list"],
  queryFn: async ({ signal }) => (await api.get("/api/alerts", { signal })).alerts,
  meta: refreshOn("alert"),
});

export const channelsQuery = queryOptions({
  queryKey: ["alerts", "channels"],
  queryFn: ({ signal }) => api.get("/api/alerts/channels", { signal }),
  meta: refreshOn("alert_channel"),
});

export const deliveriesQuery = (channel_id?: string) =>
  queryOptions({
    queryKey: ["alerts", "deliveries", channel_id],
    queryFn: async ({ signal }) =>
      (await api.get("/api/alerts/deliveries", { query: { channel_id }, signal })).deliveries,
    meta: refreshOn("alert_channel"),
  });

function useChange<Input, Reply>(mutationFn: (input: Input) => Promise<Reply>, showsOwnError = true) {
  const client = useQueryClient();
  return useMutation({
    mutationFn,
    onSuccess: () => client.invalidateQueries({ queryKey: ["alerts"] }),
    // A URL or a signing secret is not kept after its view has gone.
    gcTime: 0,
    meta: { showsOwnError },
  });
}

export const useSaveAlert = (alert_id?: string) =>
  useChange((body: Schemas["NewAlert"]) =>
    alert_id ? api.patch("/api/alerts/{alert_id}", { path: { alert_id }, body }) : api.post("/api/alerts", { body }),
  );

export const usePauseAlert = (alert_id: string) =>
  useChange((paused: boolean) => api.patch("/api/alerts/{alert_id}", { path: { alert_id }, body: { paused } }), false);

export const useDeleteAlert = (alert_id: string) =>
  useChange<void, unknown>(() => api.delete("/api/alerts/{alert_id}", { path: { alert_id } }));

const CHANNEL = "/api/alerts/channels/{channel_id}";

export const useSaveChannel = (channel_id?: string) =>
  useChange(({ kind, ...body }: Schemas["NewChannel"]) =>
    channel_id
      ? api.patch(CHANNEL, { path: { channel_id }, body })
      : api.post("/api/alerts/channels", { body: { ...body, kind } }),
  );

export const usePauseChannel = (channel_id: string) =>
  useChange((paused: boolean) => api.patch(CHANNEL, { path: { channel_id }, body: { paused } }), false);

export const useDeleteChannel = (channel_id: string) =>
  useChange<void, unknown>(() => api.delete(CHANNEL, { path: { channel_id } }));

export const useTestChannel = (channel_id: string) =>
  useChange<void, Schemas["DeliveryReply"]>(() => api.post(`${CHANNEL}/test`, { path: { channel_id } }));

export const useReplaceSecret = (channel_id: string) =>
  useChange<void, Schemas["ChannelReply"]>(() => api.post(`${CHANNEL}/signing_secret`, { path: { channel_id } }));
