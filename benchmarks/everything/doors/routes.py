"""The HTTP routes, called as tests/app/routes.py calls them, unless requests.py knows better."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import httpx

from benchmarks.everything.doors.requests import REQUESTS, VARIANTS
from benchmarks.everything.meter import Outcome
from benchmarks.everything.operation import Operation, Phase, Refused
from benchmarks.everything.stage import Stage
from tests.app.routes import ROUTES, Route
from tests.app.test_every_route import every_route, without_names

SIGNED_IN = re.compile(r"/api/(account|session$|github_|members|invitations)")


def names() -> set[str]:
    return {
        without_names(f"{method} {route.path or route.original_route.path}")
        for route in every_route()
        for method in (route.methods or {"WEBSOCKET"}) - {"HEAD"}
    }


def operations(stage: Stage, phase: Phase) -> Iterator[Operation]:
    listed = {route.line: route for route in ROUTES}
    listed |= {line: Route(line, "") for line in REQUESTS if line not in listed}
    routes = [route for route in listed.values() if _phase_of(route) is phase]
    if phase is Phase.REMOVE:
        # A record's parts go before it does, and signing out comes last.
        routes.sort(key=lambda route: (route.path == "/api/session", -route.path.count("/")))
    for route in routes:
        name = without_names(f"{route.method} {route.path}")
        kind = route.path.split("/")[3] if route.path.startswith("/api/sessions/") else ""
        yield Operation(name, partial(_prepared, stage, route), variant=kind)
    if phase is Phase.READ:
        for path, variants in VARIANTS.items():
            for variant, address in variants.items():
                route = Route(f"GET {address}", "")
                yield Operation(f"GET {path}", partial(_prepared, stage, route), variant=f"({variant})")


def _phase_of(route: Route) -> Phase:
    return {"GET": Phase.READ, "DELETE": Phase.REMOVE}.get(route.method, Phase.WRITE)


def _prepared(stage: Stage, route: Route) -> partial[Outcome]:
    given = REQUESTS[route.line](stage) if route.line in REQUESTS else {}
    request = {"url": route.line.split()[1], **route.send} | given
    request["url"] = request["url"].format(**stage.ids)
    http = request.pop("client", stage.admin if SIGNED_IN.match(route.path) else stage.http)
    return partial(_send, http, route.method, request)


def _send(http: httpx.Client, method: str, request: dict[str, Any]) -> Outcome:
    with http.stream(method, **request) as reply:
        body = b"" if request["url"] == "/api/events" else reply.read()
    if reply.is_error:
        raise Refused(f"{reply.status_code} {body.decode(errors='replace')}")
    return Outcome(len(body))
