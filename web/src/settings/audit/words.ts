import type { Action } from "@/api/console";
import type { Tone } from "@/ui/tone";
import type { Entry } from "./queries";

export const OUTCOMES: Record<Entry["outcome"], { label: string; tone: Tone }> = {
  allowed: { label: "Allowed", tone: "neutral" },
  refused: { label: "Refused", tone: "danger" },
  failed: { label: "Failed", tone: "warning" },
};

export const DOORS: Record<Entry["door"], string> = {
  http: "Web or API",
  mcp: "MCP",
  cli: "Command line",
  assistant: "Assistant",
};

export const ACTIONS: Record<Action, string> = {
  answer_input_request: "Answer requests",
  delete_traces: "Delete traces",
  edit_agents: "Edit agents",
  edit_evaluations: "Edit evaluations",
  manage_api_keys: "Manage API keys",
  manage_credentials: "Manage provider keys",
  manage_github: "Manage GitHub",
  manage_project_secrets: "Manage project secrets",
  manage_recordings: "Manage recordings",
  manage_settings: "Manage settings",
  publish_pull_request: "Publish pull requests",
  replace_scenarios: "Replace scenarios",
  run_agents: "Run agents",
  run_commands: "Run commands",
  take_over_browser: "Take over browsers",
};

/** `create_api_key` reads "Create API key". */
export function inWords(name: string): string {
  const words = name.replaceAll("_", " ").replace(/\b(api|mcp|oidc)\b/g, (word) => word.toUpperCase());
  return words.charAt(0).toUpperCase() + words.slice(1).replace("github", "GitHub");
}

export function whoOf({ actor_name, actor_id, key_name }: Entry): { name: string; through?: string } {
  const member = actor_name ?? actor_id;
  if (member) return { name: member, through: key_name ? `With the key ${key_name}` : undefined };
  return key_name ? { name: key_name, through: "API key" } : { name: "Not signed in" };
}
