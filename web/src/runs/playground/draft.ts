import type { Schemas } from "@/api/client";
import { parseJson } from "@/lib/json";

export type Answer = Schemas["ModelAnswer"];
export type Call = Schemas["PromptCall"];
export type Message = Schemas["PromptMessage"] & { key: number };
export type Tool = { key: number; name: string; description: string; parameters: string };
export type Setting = "temperature" | "max_tokens" | "top_p";

/** A prompt as it is typed: numbers and JSON stay text until it is sent. */
export type Draft = {
  instructions: string;
  messages: Message[];
  tools: Tool[];
  settings: Record<Setting, string>;
  responseFormat: string;
};

export type Update = (change: (draft: Draft) => Partial<Draft>) => void;

let lastKey = 0;
export const keyed = <T extends object>(item: T) => ({ ...item, key: ++lastKey });

export const patched = <T extends { key: number }>(items: T[], key: number, changes: Partial<T>): T[] =>
  items.map((item) => (item.key === key ? { ...item, ...changes } : item));

const indented = (value: unknown) => JSON.stringify(value, null, 2);

export const newTool = (): Tool =>
  keyed({ name: "", description: "", parameters: indented({ type: "object", properties: {} }) });

export function draftOf({
  instructions = "",
  messages = [],
  tools = [],
  settings,
  response_format,
}: Schemas["Prompt"]): Draft {
  const shown = (setting: Setting) => String(settings?.[setting] ?? "");
  return {
    instructions,
    messages: (messages.length ? messages : [{ role: "user" as const, content: "" }]).map(keyed),
    tools: tools.map((tool) => keyed({ description: "", ...tool, parameters: indented(tool.parameters) })),
    settings: { temperature: shown("temperature"), max_tokens: shown("max_tokens"), top_p: shown("top_p") },
    responseFormat: response_format ? indented(response_format) : "",
  };
}

function objectFrom(text: string, what: string): Record<string, unknown> {
  let value: unknown;
  try {
    value = parseJson(text);
  } catch (error) {
    throw new Error(`${what} must be JSON. ${(error as Error).message}`);
  }
  if (typeof value !== "object" || !value || Array.isArray(value)) throw new Error(`${what} must be a JSON object.`);
  return value as Record<string, unknown>;
}

/** Throws an error that names the field to mend. */
export function promptOf({ instructions, messages, tools, settings, responseFormat }: Draft): Schemas["Prompt"] {
  if (tools.some((tool) => !tool.name.trim())) throw new Error("Give each tool a name.");
  return {
    instructions,
    messages: messages.map(({ key, ...message }) => message),
    tools: tools.map(({ name, description, parameters }) => ({
      name: name.trim(),
      description,
      parameters: objectFrom(parameters, `The parameters of ${name}`),
    })),
    settings: Object.fromEntries(
      Object.entries(settings).flatMap(([name, text]) => (text ? [[name, Number(text)]] : [])),
    ),
    response_format: responseFormat.trim() ? objectFrom(responseFormat, "The response format") : null,
  };
}

/** A turn goes together with the results of its calls. */
export function without(messages: Message[], key: number): Message[] {
  const start = messages.findIndex((message) => message.key === key);
  let end = start + 1;
  while (messages[end]?.role === "tool") end++;
  return [...messages.slice(0, start), ...messages.slice(end)];
}

/** An answer as the conversation's next turn, then a place for each call's result or for the user's reply. */
export function turnsFrom({ text, tool_calls = [] }: Answer): Message[] {
  const results = tool_calls.map(({ id, name }) => ({ role: "tool" as const, tool_call_id: id, tool_name: name }));
  const turns: Schemas["PromptMessage"][] = [
    { role: "assistant", content: text, tool_calls },
    ...(results.length ? results : [{ role: "user" as const }]),
  ];
  return turns.map(keyed);
}
