import { PilothouseBrowserError } from "./error";
import type { Grant, Tool } from "./types";

const TIMEOUT_MS = 60_000;

export async function post(url: string | URL, token: string, body: object, timeout = TIMEOUT_MS): Promise<Response> {
  const response = await fetch(url, {
    method: "POST",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(timeout),
  }).catch(() => {
    const message = "Pilothouse did not answer, or this origin is not granted. A command may still have run.";
    throw new PilothouseBrowserError(message, "CONNECTION_ERROR");
  });
  if (response.ok) return response;
  // A proxy in front of the console answers with a page of its own.
  const problem = await response.json().catch(() => null);
  const message = problem?.error ?? `The server answered ${response.status}.`;
  throw new PilothouseBrowserError(message, problem?.code ?? "HTTP_ERROR", response.status);
}

export async function callTool<Result>(grant: Grant, tool: Tool, given: object = {}): Promise<Result> {
  return (await (await post(grant.control_url, grant.token, { tool, arguments: given })).json()).result;
}
