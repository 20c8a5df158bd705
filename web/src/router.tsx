import { createRootRoute, createRoute, createRouter, lazyRouteComponent, redirect } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { consoleQuery } from "./api/console";
import { startEventCursor } from "./api/live";
import { MOUNT_PATH } from "./api/mount";
import { queryClient } from "./api/query-client";
import { parseSearch, type Search, stringifySearch } from "./lib/search";
import { Crashed, NotFound } from "./shell/dead-ends";
import { Shell } from "./shell/shell";

const root = createRootRoute({
  component: Shell,
  validateSearch: (search): Search => search as Search,
  loader: async () => void (await Promise.all([queryClient.ensureQueryData(consoleQuery), startEventCursor()])),
  shouldReload: false,
});

const page = <Path extends string>(path: Path, load: () => Promise<{ default: () => ReactNode }>) =>
  createRoute({ getParentRoute: () => root, path, component: lazyRouteComponent(load) });

const forward = <Path extends string>(path: Path, to: string) =>
  createRoute({ getParentRoute: () => root, path, beforeLoad: () => redirect({ to, replace: true }) });

export const router = createRouter({
  routeTree: root.addChildren([
    forward("/", "/traces"),
    page("/traces", () => import("./traces/list/page")),
    page("/traces/$traceId", () => import("./traces/detail/page")),
    page("/metrics", () => import("./metrics/page")),
    page("/alerts", () => import("./alerts/page")),
    page("/ask", () => import("./assistant/page")),
    page("/agents", () => import("./agents/list/page")),
    page("/agents/new", () => import("./agents/new/page")),
    page("/agents/$agentId", () => import("./agents/detail/page")),
    page("/agents/$agentId/run", () => import("./runs/workbench/page")),
    page("/runs/$runId", () => import("./runs/detail/page")),
    page("/interactions", () => import("./runs/interactions/list/page")),
    page("/interactions/$interactionId", () => import("./runs/interactions/detail/page")),
    page("/sessions", () => import("./sessions/list/page")),
    page("/replay/$id", () => import("./sessions/player/page")),
    page("/replay/$kind/$id", () => import("./sessions/player/page")),
    page("/playground", () => import("./runs/playground/page")),
    page("/evaluations", () => import("./evaluations/list/page")),
    page("/evaluations/new", () => import("./evaluations/new/page")),
    page("/evaluations/$evaluationId", () => import("./evaluations/suite/page")),
    page("/evaluations/$evaluationId/compare", () => import("./evaluations/compare/page")),
    page("/evaluations/$evaluationId/fix", () => import("./fixing/page")),
    page("/evaluations/$evaluationId/report", () => import("./evaluations/report/page")),
    page("/live-scoring", () => import("./evaluations/live/page")),
    page("/catalogs", () => import("./catalogs/list/page")),
    page("/catalogs/$catalogId", () => import("./catalogs/detail/page")),
    page("/projects", () => import("./projects/list/page")),
    page("/projects/new", () => import("./projects/new/page")),
    page("/projects/$projectId", () => import("./projects/detail/page")),
    page("/explorations/$id", () => import("./projects/explorations/page")),
    page("/sandboxes", () => import("./sandboxes/list/page")),
    page("/sandboxes/$sandboxId", () => import("./sandboxes/detail/page")),
    page("/tools", () => import("./tools/list/page")),
    page("/mcp-services", () => import("./tools/mcp/page")),
    page("/settings/providers", () => import("./settings/providers/page")),
    forward("/settings", "/settings/keys"),
    page("/settings/keys", () => import("./settings/keys/page")),
    page("/settings/organization", () => import("./settings/organization/page")),
    page("/settings/account", () => import("./settings/account/page")),
    page("/settings/mcp", () => import("./settings/mcp/page")),
    page("/settings/integrations", () => import("./settings/integrations/page")),
    page("/settings/prices", () => import("./settings/prices/page")),
    page("/settings/audit", () => import("./settings/audit/page")),
    page("/settings/data", () => import("./settings/data/page")),
    page("/settings/general", () => import("./settings/general/page")),
  ]),
  basepath: MOUNT_PATH,
  parseSearch,
  stringifySearch,
  defaultPreload: "intent",
  defaultErrorComponent: Crashed,
  defaultNotFoundComponent: NotFound,
});

declare module "@tanstack/react-router" {
  interface Register {
    router: typeof router;
  }
}
