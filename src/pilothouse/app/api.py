"""Every route, gathered into one FastAPI app."""

from typing import Any

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware

from pilothouse.access import routes as key_routes
from pilothouse.access.audit import routes as audit_routes
from pilothouse.access.audit.http import Audited
from pilothouse.access.members import routes as member_routes
from pilothouse.agents import routes as agent_routes
from pilothouse.agents.providers import routes as provider_routes
from pilothouse.alerts import routes as alert_routes
from pilothouse.app import console_routes, event_routes, sign_in_routes
from pilothouse.app.failures import MaskUnexpected, error_response
from pilothouse.app.pages import serve_web_app
from pilothouse.app.plain import routes as plain_routes
from pilothouse.app.schemas import ErrorReply
from pilothouse.assistant import routes as assistant_routes
from pilothouse.catalogs import routes as catalog_routes
from pilothouse.core.errors import PilothouseError
from pilothouse.core.version import __version__
from pilothouse.evaluations import preview as suite_preview
from pilothouse.evaluations import routes as evaluation_routes
from pilothouse.evaluations import run_routes as evaluation_run_routes
from pilothouse.evaluations import sampling_routes
from pilothouse.evaluations.capture import routes as capture_routes
from pilothouse.evaluations.collector import routes as collector_routes
from pilothouse.evaluations.elsewhere import routes as target_routes
from pilothouse.evaluations.live import routes as live_scoring_routes
from pilothouse.evaluations.running import routes as replay_routes
from pilothouse.github import routes as github_routes
from pilothouse.handoff import gateway_routes
from pilothouse.handoff import pages as viewer_pages
from pilothouse.handoff import routes as grant_routes
from pilothouse.mcp import routes as mcp_routes
from pilothouse.metrics import routes as metric_routes
from pilothouse.metrics.agents import routes as agent_figure_routes
from pilothouse.metrics.tools import routes as tool_routes
from pilothouse.projects.assembly import PROJECT_ROUTERS
from pilothouse.projects.fixing import routes as fix_routes
from pilothouse.runs import routes as run_routes
from pilothouse.runs.conversations import routes as conversation_routes
from pilothouse.runs.feature import sync_declarations
from pilothouse.runs.mcp import routes as mcp_server_routes
from pilothouse.runs.playground import routes as playground_routes
from pilothouse.runs.toolbox import routes as memory_routes
from pilothouse.sandboxes import routes as sandbox_routes
from pilothouse.sandboxes.browsing import routes as sandbox_browser_routes
from pilothouse.sandboxes.code import routes as code_routes
from pilothouse.sandboxes.publishing import routes as publishing_routes
from pilothouse.sessions import recording_ingest, recording_routes, timeline_routes
from pilothouse.sessions import routes as session_routes
from pilothouse.traces import ingest_routes, price_routes
from pilothouse.traces import routes as trace_routes
from pilothouse.traces.redaction import routes as redaction_routes
from pilothouse.upkeep.erasing import routes as erasure_routes
from pilothouse.upkeep.retention import routes as retention_routes

TRACE_ROUTERS = [
    trace_routes.router,
    ingest_routes.router,
    metric_routes.router,
    alert_routes.router,
    price_routes.router,
    retention_routes.router,
    redaction_routes.router,
    erasure_routes.router,
    event_routes.router,
    console_routes.router,
    key_routes.router,
    member_routes.router,
    sign_in_routes.router,
    audit_routes.router,
    plain_routes.router,
    collector_routes.router,  # To answer 501 where there are no evaluations.
]
OTHER_ROUTERS = [
    agent_routes.router,
    agent_figure_routes.router,
    provider_routes.router,
    run_routes.router,
    conversation_routes.router,
    playground_routes.router,
    mcp_server_routes.router,
    tool_routes.router,
    memory_routes.router,
    grant_routes.router,
    evaluation_routes.router,
    suite_preview.router,
    evaluation_run_routes.router,
    replay_routes.router,
    sampling_routes.router,
    capture_routes.router,
    target_routes.router,
    live_scoring_routes.router,
    catalog_routes.router,
    session_routes.router,
    timeline_routes.router,
    recording_routes.router,
    github_routes.router,
    sandbox_routes.router,
    sandbox_browser_routes.router,
    code_routes.router,
    publishing_routes.router,
    fix_routes.router,
    *PROJECT_ROUTERS,
    assistant_routes.router,
    mcp_routes.router,
]
# These take a credential of their own, or need none.
GATEWAY_ROUTERS = [recording_ingest.router, gateway_routes.router, viewer_pages.router]


class Api(FastAPI):
    def __init__(self, *, traces_only: bool = False) -> None:
        super().__init__(
            title="Pilothouse",
            version=__version__,
            docs_url=None,  # These two pages load their scripts from a CDN.
            redoc_url=None,
            redirect_slashes=False,
            generate_unique_id_function=lambda route: route.name,
            middleware=[Middleware(Audited), Middleware(MaskUnexpected)],
            exception_handlers=dict.fromkeys([PilothouseError, RequestValidationError, HTTPException], error_response),
            # The console's own requests must not become the host's traces.
            telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        )
        for router in TRACE_ROUTERS:
            self.include_router(router)
        for router in [] if traces_only else OTHER_ROUTERS:
            self.include_router(router, dependencies=[Depends(sync_declarations)])
        for router in [] if traces_only else GATEWAY_ROUTERS:
            self.include_router(router)
        self.router.default = serve_web_app

    def openapi(self) -> dict[str, Any]:
        if self.openapi_schema is None:
            _describe_errors_and_keys(super().openapi())
        return super().openapi()


def _describe_errors_and_keys(document: dict[str, Any]) -> None:
    components = document["components"]
    for unused in ("HTTPValidationError", "ValidationError"):
        del components["schemas"][unused]
    components["schemas"]["ErrorReply"] = ErrorReply.model_json_schema()
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"key": []}, {}]
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/ErrorReply"}}}
    for operations in document["paths"].values():
        for operation in operations.values():
            operation["responses"].pop("422", None)
            operation["responses"]["default"] = {"description": "An error", "content": content}
