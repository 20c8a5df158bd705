export type ToolChoice = {
  tools: string[];
  approval_required_tools: string[];
  mcp_servers: (string | { key: string; tools?: string[] | null })[];
};

type Entry = ToolChoice["mcp_servers"][number];

export const keyOf = (entry: Entry) => (typeof entry === "string" ? entry : entry.key).toLowerCase();

export const toggled = (names: string[], some: string[], on: boolean): string[] =>
  on ? [...new Set([...names, ...some])] : names.filter((name) => !some.includes(name));

/** `"all"` takes in the tools that the server gains later, too. */
export type ServerChoice = "all" | string[] | undefined;

export function serverChoice(choice: ToolChoice, key: string): ServerChoice {
  const entry = choice.mcp_servers.find((each) => keyOf(each) === key);
  return entry === undefined ? undefined : typeof entry === "string" ? "all" : (entry.tools ?? "all");
}

export function withServer(choice: ToolChoice, key: string, chosen: ServerChoice): ToolChoice {
  const entry = chosen === undefined ? [] : [chosen === "all" ? key : { key, tools: chosen }];
  const had = choice.mcp_servers.some((each) => keyOf(each) === key);
  const mcp_servers = had
    ? choice.mcp_servers.flatMap((each) => (keyOf(each) === key ? entry : [each]))
    : [...choice.mcp_servers, ...entry];
  return { ...choice, mcp_servers };
}
