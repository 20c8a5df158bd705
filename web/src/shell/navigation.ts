import {
  Bell,
  Blocks,
  Bot,
  Box,
  ChartNoAxesCombined,
  CircleDollarSign,
  CirclePlay,
  Columns2,
  Database,
  FlaskConical,
  FolderGit2,
  Gauge,
  GitBranch,
  KeyRound,
  Library,
  ListTree,
  MessagesSquare,
  Plug,
  ScrollText,
  SlidersHorizontal,
  Sparkles,
  SquareTerminal,
  Users,
  Wrench,
} from "lucide-react";
import { useConsole } from "@/api/console";

const NAVIGATION = [
  {
    group: "Observe",
    pages: [
      { to: "/traces", label: "Traces", icon: ListTree },
      { to: "/metrics", label: "Metrics", icon: ChartNoAxesCombined },
      { to: "/alerts", label: "Alerts", icon: Bell },
      { to: "/interactions", label: "Interactions", icon: MessagesSquare },
      { to: "/sessions", label: "Sessions", icon: CirclePlay },
      { to: "/ask", label: "Ask Pilothouse", icon: Sparkles },
    ],
  },
  {
    group: "Build",
    pages: [
      { to: "/agents", label: "Agents", icon: Bot },
      { to: "/playground", label: "Playground", icon: Columns2 },
      { to: "/tools", label: "Tools", icon: Wrench },
      { to: "/mcp-services", label: "MCP Services", icon: Blocks },
    ],
  },
  {
    group: "Evaluate",
    pages: [
      { to: "/projects", label: "Projects", icon: FolderGit2 },
      { to: "/evaluations", label: "Evaluations", icon: FlaskConical },
      { to: "/catalogs", label: "Catalogs", icon: Library },
      { to: "/live-scoring", label: "Live scoring", icon: Gauge },
    ],
  },
  { group: "Ship", pages: [{ to: "/sandboxes", label: "Sandboxes", icon: Box }] },
  {
    group: "Settings",
    pages: [
      { to: "/settings/organization", label: "Organization", icon: Users },
      { to: "/settings/keys", label: "API keys", icon: KeyRound },
      { to: "/settings/providers", label: "Providers", icon: Plug },
      { to: "/settings/integrations", label: "Integrations", icon: GitBranch },
      { to: "/settings/mcp", label: "Coding agents", icon: SquareTerminal },
      { to: "/settings/prices", label: "Prices", icon: CircleDollarSign },
      { to: "/settings/audit", label: "Audit log", icon: ScrollText },
      { to: "/settings/data", label: "Data", icon: Database },
      { to: "/settings/general", label: "General", icon: SlidersHorizontal },
    ],
  },
] as const;

const TRACES_ONLY = [
  "/traces",
  "/metrics",
  "/alerts",
  "/settings/organization",
  "/settings/keys",
  "/settings/prices",
  "/settings/audit",
  "/settings/data",
  "/settings/general",
];

/** The pages of the sidebar and the command palette, grouped by the job that they do. Only what works is listed. */
export function useNavigation() {
  const { traces_only, assistant_enabled, permissions } = useConsole();
  const works = (to: string) => (to === "/ask" ? assistant_enabled : !traces_only || TRACES_ONLY.includes(to));
  const isAllowed = (to: string) => to !== "/settings/audit" || permissions.includes("manage_settings");
  return NAVIGATION.map(({ group, pages }) => ({
    group,
    pages: pages.filter(({ to }) => works(to) && isAllowed(to)),
  })).filter(({ pages }) => pages.length);
}
