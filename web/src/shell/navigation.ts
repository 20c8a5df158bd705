import {
  Blocks,
  Bot,
  ChartNoAxesCombined,
  CircleDollarSign,
  KeyRound,
  ListTree,
  MessagesSquare,
  Plug,
  SlidersHorizontal,
  Wrench,
} from "lucide-react";

/** The pages of the sidebar and the command palette, grouped by the job that they do. */
export const NAVIGATION = [
  {
    group: "Observe",
    pages: [
      { to: "/traces", label: "Traces", icon: ListTree },
      { to: "/metrics", label: "Metrics", icon: ChartNoAxesCombined },
      { to: "/interactions", label: "Interactions", icon: MessagesSquare },
    ],
  },
  {
    group: "Build",
    pages: [
      { to: "/agents", label: "Agents", icon: Bot },
      { to: "/tools", label: "Tools", icon: Wrench },
      { to: "/mcp-services", label: "MCP Services", icon: Blocks },
    ],
  },
  {
    group: "Settings",
    pages: [
      { to: "/settings/keys", label: "API keys", icon: KeyRound },
      { to: "/settings/providers", label: "Providers", icon: Plug },
      { to: "/settings/prices", label: "Prices", icon: CircleDollarSign },
      { to: "/settings/general", label: "General", icon: SlidersHorizontal },
    ],
  },
] as const;
