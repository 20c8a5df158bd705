import {
  AppWindow,
  Bot,
  Code,
  FileChartColumn,
  Globe,
  Image,
  Languages,
  type LucideIcon,
  PenLine,
  Radar,
  Shapes,
  SquareTerminal,
  Telescope,
  Workflow,
} from "lucide-react";
import { Badge } from "@/ui/badge";
import { Crumb } from "@/ui/crumb";
import type { Agent } from "./queries";

export const PRESET_ICONS: Record<NonNullable<Agent["preset_type"]>, LucideIcon> = {
  terminal: SquareTerminal,
  webDeveloper: Globe,
  documentAnalysis: FileChartColumn,
  writing: PenLine,
  translation: Languages,
  playwright: AppWindow,
  research: Telescope,
  imageAnalysis: Image,
  computerUse: Workflow,
  productDesign: Shapes,
};

export const STATUSES = {
  draft: { label: "Draft", tone: "neutral" },
  active: { label: "Active", tone: "success" },
  observed: { label: "Observed", tone: "accent" },
  archived: { label: "Archived", tone: "warning" },
} as const;

export function AgentIcon({ preset_type, status }: Partial<Pick<Agent, "preset_type" | "status">>) {
  const Icon = preset_type ? PRESET_ICONS[preset_type] : status === "observed" ? Radar : Bot;
  return (
    <span className="grid size-8 shrink-0 place-items-center rounded-lg border bg-sunken text-soft">
      <Icon className="size-4" />
    </span>
  );
}

export function AgentBadges({ status, declared_as }: Pick<Agent, "status" | "declared_as">) {
  return (
    <>
      {declared_as && <Badge icon={Code}>In code</Badge>}
      <Badge tone={STATUSES[status].tone}>{STATUSES[status].label}</Badge>
    </>
  );
}

export function AgentsCrumb() {
  return <Crumb to="/agents">Agents</Crumb>;
}
