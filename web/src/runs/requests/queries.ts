import { useMutation, useQueryClient } from "@tanstack/react-query";
import { ApiError, api, type Schemas } from "@/api/client";
import { toast } from "@/ui/toast";

export type InputRequest = Schemas["InputRequestRow"];
export type Decision = { answer: string | true } | "decline";

/** What became of a request before our answer reached it. */
export function settledBefore(error: Error | null): InputRequest["status"] | undefined {
  return error instanceof ApiError && error.status === 409 ? (error.body.status as InputRequest["status"]) : undefined;
}

const TOO_LATE: Record<string, string> = {
  answered: "This request was already answered. Your answer was not used.",
  declined: "This request was already declined. Your answer was not used.",
  expired: "This request has already expired, and its run has failed.",
  cancelled: "This request was already cancelled. Its run has ended.",
};

/** What the server would warn of in a secret answer. */
export function useWarnings(request: InputRequest) {
  const path = { request_id: request.id };
  return useMutation({
    mutationFn: async (answer: string) =>
      (await api.post("/api/input_requests/{request_id}/check", { path, body: { answer } })).warnings,
    gcTime: 0,
    meta: { showsOwnError: true },
  });
}

export function useSettle(request: InputRequest) {
  const client = useQueryClient();
  const path = { request_id: request.id };
  return useMutation({
    mutationFn: (decision: Decision) =>
      decision === "decline"
        ? api.post("/api/input_requests/{request_id}/decline", { path })
        : api.post("/api/input_requests/{request_id}/answer", { path, body: decision }),
    // The cache would keep a secret answer.
    gcTime: 0,
    meta: { showsOwnError: true },
    onError(error) {
      // The card itself leaves the page as soon as its list is read again.
      const status = settledBefore(error);
      if (status) toast(TOO_LATE[status] ?? error.message, "danger");
    },
    onSuccess() {
      void client.invalidateQueries({ queryKey: ["run", request.run_id] });
      void client.invalidateQueries({ queryKey: ["input-requests"] });
    },
  });
}
