import { SandboxStatus } from "@/sandboxes/status";
import { Badge } from "@/ui/badge";
import type { Project } from "./queries";

export const refOf = ({ install_branch, default_ref, sandbox }: Project): string =>
  install_branch ?? default_ref ?? (sandbox?.repository_ref ? null : sandbox?.branch) ?? "Default branch";

export const agentOf = (project: Project): string => project.synced_agent ?? "App assistant";

export function ProjectStatus({ project: { sandbox, pending_input_requests: waiting } }: { project: Project }) {
  if (waiting) return <Badge tone="warning">Waiting for you: {waiting}</Badge>;
  return sandbox ? <SandboxStatus sandbox={sandbox} /> : <Badge>Not booted</Badge>;
}
