export type ToolChoice = {
  tools: string[];
  approval_required_tools: string[];
  mcp_servers: (string | { key: string; tools?: string[] | null })[];
};

export function ToolPicker(_: { agentId?: string; value: ToolChoice; onChange: (value: ToolChoice) => void }) {
  return null;
}
