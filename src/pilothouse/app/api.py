"""Every route, gathered into one FastAPI app."""

import threading
from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware

from pilothouse.access.audit.http import Audited
from pilothouse.app.failures import MaskUnexpected, error_response
from pilothouse.app.on_demand import RoutersOnDemand
from pilothouse.app.pages import serve_web_app
from pilothouse.app.routers import AGENT_ROUTERS, GATEWAY_ROUTERS, TRACE_ROUTERS
from pilothouse.app.schemas import ErrorReply
from pilothouse.core.errors import PilothouseError
from pilothouse.core.version import __version__


class Api(FastAPI):
    def __init__(self, *, traces_only: bool = False) -> None:
        super().__init__(
            title="Pilothouse",
            version=__version__,
            docs_url=None,  # These two pages load their scripts from a CDN.
            redoc_url=None,
            redirect_slashes=False,
            generate_unique_id_function=lambda route: route.name,
            exception_handlers=dict.fromkeys([PilothouseError, RequestValidationError, HTTPException], error_response),
            # The console's own requests must not become the host's traces.
            telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        )
        routers = TRACE_ROUTERS if traces_only else TRACE_ROUTERS | AGENT_ROUTERS | GATEWAY_ROUTERS
        self.routers = RoutersOnDemand(self, routers)
        self.user_middleware = [Middleware(Audited), Middleware(MaskUnexpected), Middleware(self.routers.middleware)]
        self.router.default = serve_web_app
        self._describing = threading.Lock()

    def openapi(self) -> dict[str, Any]:
        with self._describing:
            if self.openapi_schema is None:
                self.routers.add_all()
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
