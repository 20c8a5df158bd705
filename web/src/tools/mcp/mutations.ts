import { useMutation, useQueryClient } from "@tanstack/react-query";
import { api, type Schemas } from "@/api/client";
import { useCan } from "@/api/console";

export function useMayManage(): (transport: "http" | "stdio" | null) => boolean {
  const settings = useCan("manage_settings");
  const commands = useCan("run_commands");
  return (transport) => settings && (transport !== "stdio" || commands);
}

function useServerMutation<Given, Reply>(mutationFn: (given: Given) => Promise<Reply>, showsOwnError = false) {
  const client = useQueryClient();
  return useMutation({
    mutationFn,
    onSuccess: () => client.invalidateQueries({ queryKey: ["tools"] }),
    // What was sent may hold a credential, so it is not kept after its form has gone.
    gcTime: 0,
    meta: { showsOwnError },
  });
}

export const useSaveServer = (exists: boolean) =>
  useServerMutation(
    ({ key, ...body }: Schemas["NewServer"]) =>
      exists
        ? api.patch("/api/mcp_servers/{key}", { path: { key }, body })
        : api.post("/api/mcp_servers", { body: { key, ...body } }),
    true,
  );

export const useRemoveServer = () =>
  useServerMutation((key: string) => api.delete("/api/mcp_servers/{key}", { path: { key } }), true);

export const useTestServer = () =>
  useServerMutation((key: string) => api.post("/api/mcp_servers/{key}/test", { path: { key } }));

export const useLaunchServer = () =>
  useServerMutation((key: string) => api.post("/api/mcp_servers/{key}/launch", { path: { key } }));
