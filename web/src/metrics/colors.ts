import type { Schemas } from "@/api/client";
import { CHART_COLORS, FAULT_COLORS, SERIES_COLORS } from "@/ui/chart/colors";
import type { Report } from "./queries";

/** By rank among all agents, so that filtering to one does not change its colour. */
export const agentColor = (report: Report, name: string): string =>
  SERIES_COLORS[report.all_agents.findIndex((agent) => agent.name === name)] ?? CHART_COLORS.rest;

const FAULTS: Schemas["ErrorCount"]["type"][] = ["429 rate limit", "timeout", "tool error", "provider 5xx"];

export const errorColor = (type: Schemas["ErrorCount"]["type"]): string =>
  FAULT_COLORS[FAULTS.indexOf(type)] ?? CHART_COLORS.rest;
