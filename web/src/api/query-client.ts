import { MutationCache, QueryClient } from "@tanstack/react-query";
import { toast } from "@/ui/toast";
import { ApiError } from "./client";
import type { ServerEvent } from "./live";

declare module "@tanstack/react-query" {
  interface Register {
    queryMeta: { refreshOn?: (event: ServerEvent) => boolean };
    mutationMeta: { showsOwnError?: boolean };
  }
}

const mayPass = (error: Error) => error instanceof ApiError && (error.status === 0 || error.status >= 500);

export const queryClient = new QueryClient({
  defaultOptions: {
    // A console on loopback answers while the browser thinks that it is offline.
    queries: {
      networkMode: "always",
      refetchOnWindowFocus: false,
      staleTime: 5000,
      retry: (failures, error) => failures < 1 && mayPass(error),
    },
    mutations: { networkMode: "always" },
  },
  mutationCache: new MutationCache({
    onError(error, _variables, _context, mutation) {
      if (!mutation.meta?.showsOwnError) toast(error.message, "danger");
    },
  }),
});
