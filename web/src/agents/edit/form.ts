import type { Agent, AgentFields } from "../queries";

type Numbers<Key extends string> = Partial<Record<Key, number>>;

/** The schema stays text while it is typed. */
type Format = { type: "text" | "json_object" | "json_schema"; schema: string; about: object };

export type Form = Pick<
  Agent,
  "name" | "provider" | "model" | "action_prompts" | "tools" | "approval_required_tools" | "mcp_servers" | "preset_type"
> & {
  checkpoints: Agent["checkpoints"];
  description: string;
  instructions: string;
  model_config: Numbers<"temperature" | "max_tokens" | "top_p"> & { api?: "chat" | "responses" };
  limits: Numbers<"max_turns" | "max_seconds" | "max_cost">;
  response_format: Format;
};

export type Edits = Partial<Form>;

export type Editor = { form: Form; edit: (edits: Edits) => void; locked: (field: keyof Form) => boolean };

export function formOf(agent: Partial<Agent>): Form {
  const format = (agent.response_format ?? {}) as { type?: Format["type"]; json_schema?: { schema?: object } };
  const { schema, ...about } = format.json_schema ?? {};
  return {
    name: agent.name ?? "",
    description: agent.description ?? "",
    preset_type: agent.preset_type ?? null,
    instructions: agent.instructions ?? "",
    action_prompts: agent.action_prompts ?? [],
    provider: agent.provider ?? "openai",
    model: agent.model ?? "gpt-4o-mini",
    model_config: agent.model_config ?? {},
    response_format: { type: format.type ?? "text", schema: schema ? JSON.stringify(schema, null, 2) : "", about },
    limits: agent.limits ?? {},
    tools: agent.tools ?? [],
    approval_required_tools: agent.approval_required_tools ?? [],
    mcp_servers: agent.mcp_servers ?? [],
    checkpoints: agent.checkpoints ?? [],
  };
}

/** Only what differs from `saved`, so that typing a thing and taking it back is no change. */
export function realEdits(edits: Edits, saved: Form): Edits {
  const differs = ([field, value]: [string, unknown]) =>
    JSON.stringify(value) !== JSON.stringify(saved[field as keyof Form]);
  return Object.fromEntries(Object.entries(edits).filter(differs));
}

export function schemaProblem(text: string): string | undefined {
  try {
    JSON.parse(text);
  } catch (error) {
    return `The response schema is not JSON: ${(error as Error).message}`;
  }
}

/** Throws if the schema does not parse. */
export function fieldsOf({ response_format: format, ...rest }: Edits): AgentFields {
  if (!format) return rest;
  if (format.type !== "json_schema") return { ...rest, response_format: { type: format.type } };
  const problem = schemaProblem(format.schema);
  if (problem) throw new Error(problem);
  const json_schema = { ...format.about, schema: JSON.parse(format.schema) };
  return { ...rest, response_format: { type: format.type, json_schema } };
}

const LABELS: Record<string, string> = {
  action_prompts: "Actions",
  approval_required_tools: "Approvals",
  mcp_servers: "MCP servers",
  model_config: "Model settings",
  preset_type: "Icon",
  release_digest: "Code digest",
};

/** A field's name as the pages say it. */
export const labelOf = (field: string): string =>
  LABELS[field] ?? field.charAt(0).toUpperCase() + field.slice(1).replaceAll("_", " ");

export const toolsOf = ({ tools, approval_required_tools, mcp_servers }: Form) => ({
  tools,
  approval_required_tools,
  mcp_servers,
});
