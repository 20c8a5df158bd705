import { queryOptions, useMutation, useQueryClient } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { consoleQuery } from "@/api/console";
import { refreshOn } from "@/api/live";

export type Member = Schemas["MemberSummary"];

export const nameOf = (member: Member): string => member.name ?? member.email ?? member.id ?? "Unknown";

export const membersQuery = queryOptions({
  queryKey: ["members", "list"],
  queryFn: ({ signal }) => api.get("/api/members", { signal }),
  meta: refreshOn("members"),
});

export const invitationsQuery = queryOptions({
  queryKey: ["members", "invitations"],
  queryFn: async ({ signal }) => (await api.get("/api/invitations", { signal })).invitations,
  meta: refreshOn("members"),
});

export function useMemberChange<Input, Output>(mutationFn: (input: Input) => Promise<Output>) {
  const client = useQueryClient();
  return useMutation({
    mutationFn,
    onSuccess() {
      void client.invalidateQueries({ queryKey: ["members"] });
      void client.invalidateQueries(consoleQuery);
    },
    // Passwords and links are not kept after their view has gone.
    gcTime: 0,
    meta: { showsOwnError: true },
  });
}
