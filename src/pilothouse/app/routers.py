"""Each module that has a `router`, and the paths under which its routes lie. `*` is any one segment.

A module is imported by the first request for one of its paths. Where two routes fit, the earlier row answers.
"""

TRACE_ROUTERS = {
    "traces.routes": "/api/traces",
    "traces.ingest_routes": "/v1 /api/traces /api/public/otel /api/ingest_status",
    "metrics.routes": "/api/metrics",
    "alerts.routes": "/api/alerts",
    "traces.price_routes": "/api/prices",
    "upkeep.retention.routes": "/api/data/retention /api/data/space",
    "traces.redaction.routes": "/api/data/redaction",
    "upkeep.erasing.routes": "/api/data/erasures",
    "app.event_routes": "/api/events",
    "app.console_routes": "/healthz /api/console /api/operator",
    "access.routes": "/api/api_keys",
    "access.members.routes": "/api/account /api/invitations /api/members /api/session",
    "app.sign_in_routes": "/api/session",
    "access.audit.routes": "/api/audit_log",
    "app.plain.routes": "/console",
    "evaluations.collector.routes": "/api/evaluation_reports",  # To answer 501 where there are no evaluations.
}
# Before each of these routes, the tenant gets the agents that the host's code declares.
AGENT_ROUTERS = {
    "agents.routes": "/api/agents /api/templates",
    "metrics.agents.routes": "/api/agents",
    "agents.providers.routes": "/api/provider_keys /api/provider_models",
    "runs.routes": "/api/runs /api/input_requests /api/agents/*/execute /api/agents/*/test",
    "runs.conversations.routes": "/api/interactions /api/agents/*/conversations",
    "runs.playground.routes": "/api/playground",
    "runs.mcp.routes": "/api/mcp_servers",
    "metrics.tools.routes": "/api/tools /api/tool_roster /api/mcp_servers /api/agents/*/tool_roster",
    "runs.toolbox.routes": "/api/agents/*/memories",
    "handoff.routes": "/api/runs/*/browser-access /api/sandboxes/*/browser-access",
    "evaluations.routes": "/api/evaluations",
    "evaluations.preview": "/api/evaluations/preview",
    "evaluations.run_routes": "/api/evaluations/*/runs",
    "evaluations.running.routes": "/api/evaluations",
    "evaluations.sampling_routes": "/api/agents/*/recorded_models",
    "evaluations.capture.routes": "/api/messages /api/traces/*/scenario",
    "evaluations.elsewhere.routes": "/api/agents/*/target",
    "evaluations.live.routes": "/api/live_scoring",
    "catalogs.routes": "/api/scenario_catalogs",
    "sessions.routes": "/api/sessions",
    "sessions.timeline_routes": "/api/sessions /api/session_recordings/*/timeline",
    "sessions.recording_routes": "/api/session_recordings",
    "github.routes": "/api/repositories /api/github_connection /api/github_installations /api/github_app_manifest",
    "sandboxes.routes": "/api/sandboxes",
    "sandboxes.browsing.routes": "/api/sandboxes/*/browser",
    "sandboxes.code.routes": "/api/sandboxes/*/code_sessions /api/sandboxes/*/claude_login",
    "sandboxes.publishing.routes": "/api/sandboxes/*/pull_request",
    "projects.fixing.routes": "/api/fixes /api/evaluations/* /api/sandboxes/*/code_sessions",
    "projects.picking.routes": "/api/projects",  # Its paths would read as a project's id.
    "projects.routes": "/api/projects",
    "projects.secrets.routes": "/api/projects",
    "projects.setup.routes": "/api/projects/*/setup /api/projects/*/input_requests",
    "projects.evaluating.routes": "/api/projects/*",
    "projects.app_tools.routes": "/api/projects/*/app_models /api/projects/*/schema_tools",
    "projects.explorations.routes": "/api/explorations",
    "projects.explorer.routes": "/api/projects/*/explorations /api/projects/*/sign_in",
    "projects.installing.routes": "/api/projects/*/install_pull_request",
    "assistant.routes": "/api/dashboard_assistant",
    "mcp.routes": "/mcp",
}
# These take a credential of their own, or need none.
GATEWAY_ROUTERS = {
    "sessions.recording_ingest": "/api/session_recordings/*/events",
    "handoff.gateway_routes": "/browser",
    "handoff.pages": "/browser",
}
