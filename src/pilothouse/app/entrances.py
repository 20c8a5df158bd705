"""What the gate must know of a request before it has a route: how it proves itself, and how much it may send."""

import re

from starlette.requests import Request

from pilothouse.core.requests import route_path

OIDC_CALLBACK = "/api/session/oidc/callback"
SIGNING_IN = {("GET", OIDC_CALLBACK), *(("POST", f"/api/session{rest}") for rest in ("", "/link", "/join", "/oidc"))}
RECORDING_BATCH = re.compile(r"/api/session_recordings/[^/]+/events")
# A grant's token stands in for the sign-in here, and the routes check it.
GATEWAY, STREAM = "/browser/", "/browser/stream"

LARGEST_BODY = 1024 * 1024
LARGEST_BODY_WITH_FILES = 48 * 1024 * 1024
TAKES_FILES = re.compile(r"/api/(agents/[^/]+/(execute|test)|playground/runs)|/browser/control")
LARGEST_BODY_WITH_SUITES = 8 * 1024 * 1024
TAKES_SUITES = re.compile(r"/api/(evaluations|explorations|scenario_catalogs)(/.*)?|/mcp")


def is_signing_in(request: Request) -> bool:
    return (request.method, route_path(request)) in SIGNING_IN


def is_batch(request: Request) -> bool:
    return request.method == "POST" and RECORDING_BATCH.fullmatch(route_path(request)) is not None


def largest_body(request: Request) -> int:
    if TAKES_FILES.fullmatch(path := route_path(request)):
        return LARGEST_BODY_WITH_FILES
    return LARGEST_BODY_WITH_SUITES if TAKES_SUITES.fullmatch(path) else LARGEST_BODY
