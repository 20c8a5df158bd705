import { ChartNoAxesCombined, CircleDollarSign, KeyRound, ListTree, SlidersHorizontal } from "lucide-react";

/** The pages of the sidebar and the command palette, grouped by the job that they do. */
export const NAVIGATION = [
  {
    group: "Observe",
    pages: [
      { to: "/traces", label: "Traces", icon: ListTree },
      { to: "/metrics", label: "Metrics", icon: ChartNoAxesCombined },
    ],
  },
  {
    group: "Settings",
    pages: [
      { to: "/settings/keys", label: "API keys", icon: KeyRound },
      { to: "/settings/prices", label: "Prices", icon: CircleDollarSign },
      { to: "/settings/general", label: "General", icon: SlidersHorizontal },
    ],
  },
] as const;
