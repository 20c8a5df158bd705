"""Calls every route as nobody, as another tenant, with too few scopes and with no permission."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from pilothouse.access.grants import ACTIONS, SCOPES
from pilothouse.app.api import Api
from tests.app.routes import ANY_KEY, GATEWAY, MARK, OPEN, REPORTING, ROUTES, fill


def missing(ids):
    """Ids of the same forms that nobody has."""
    return {name: re.sub(r"\d", lambda digit: str((int(digit[0]) + 1) % 10), str(id)) for name, id in ids.items()} | {
        "price": 987654
    }


def holdings(http, ids):
    paths = "traces traces/{trace} prices runs runs/{run} agents/{agent}/versions agents/{agent}/memories provider_keys"
    paths += " mcp_servers/{server} interactions/{conversation} runs/{run}/browser-access/audit"
    paths += " evaluations/{evaluation} evaluations/{evaluation}/scenarios"
    return [http.get(f"/api/{path}").raise_for_status().json() for path in paths.format(**ids).split()] + [
        [key["id"] for key in http.get("/api/api_keys").json()["api_keys"]]
    ]


def without_names(line):
    return re.sub("{.*?}|(?<=/api/sessions/)[a-z_]+", "{}", line)


def every_route():
    whole = Api()
    whole.routers.add_all()
    return iter_route_contexts(whole.routes)


def test_every_route_is_known():
    served = {
        without_names(f"{method} {route.path or route.original_route.path}")
        for route in every_route()
        for method in (route.methods or {"WEBSOCKET"}) - {"HEAD"}
    }
    assert served == set(map(without_names, [f"{route.method} {route.path}" for route in ROUTES] + GATEWAY))


def test_every_write_names_an_action():
    for route in ROUTES:
        assert route.method == "GET" or route.action in ACTIONS or REPORTING.fullmatch(route.line), route.line


def test_nobody_gets_401(any_api, model):
    ids = fill(any_api, model)
    with any_api.server.client() as nobody:
        for route in ROUTES:
            assert route.call(nobody, ids)[0] == (200 if route.scope == OPEN else 401), route.line


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize("path", ["/", "/api/nothing", "/api/public/otel/nothing", "/assets/any.js", "/healthz/more"])
def test_nobody_gets_401_where_there_is_no_route_too(api, method, path):
    with api.server.client() as nobody:
        assert nobody.request(method, path).status_code == 401


def test_another_tenant_sees_and_changes_nothing(any_api, new_tenant, model):
    ids, other = fill(any_api, model), new_tenant(any_api.database)
    before = holdings(any_api, ids)
    for route in ROUTES:
        if route.method == "GET" and "{" in route.line:
            assert route.call(any_api, ids)[0] == route.answers, route.line
        status, text = route.call(other, ids)
        assert status < 500, route.line
        assert MARK not in text.lower() or status == 404, route.line  # A 404 may repeat the name asked for.
        if route.names_a_record:
            absent_status, absent_text = route.call(other, missing(ids))
            assert (status, re.sub(r"\d+", "", text)) == (absent_status, re.sub(r"\d+", "", absent_text)), route.line
            assert status == 404, route.line
    assert holdings(any_api, ids) == before


@pytest.mark.parametrize("scope", SCOPES)
def test_a_key_reaches_only_the_routes_of_its_scope(api, scope, model):
    ids = fill(api, model)
    key = api.post("/api/api_keys", json={"name": "narrow", "scopes": [scope]}).json()["api_key"]["token"]
    with api.server.client(key) as narrow:
        for route in ROUTES:
            status, text = route.call(narrow, ids)
            is_refused = status == 403 and "run_commands" not in text  # Which no key of this console has.
            assert is_refused != (route.scope in (OPEN, ANY_KEY) or scope in route.scope), route.line


def test_each_write_asks_for_its_action_and_no_read_is_refused(hosted, model):
    denied = set()
    http = hosted(
        auth=lambda request: request.headers.get("x-user", "author"),
        permission_checker=lambda user, action, _: action not in denied,
        assistant_enabled=True,
        local_sandboxes_enabled=True,
    )
    ids = fill(http, model)
    http.headers["x-user"] = "someone else"
    before = holdings(http, ids)
    for route in ROUTES:
        denied = {route.action} if route.action else set(ACTIONS)
        if route.action or route.method == "GET":
            assert (route.call(http, ids)[0] == 403) == bool(route.action), route.line
    assert holdings(http, ids) == before

    denied = set()
    refusals = http.get("/api/audit_log", params={"outcome": "refused", "per_page": 500}).json()["entries"]
    names = {
        without_names(f"{method} {route.path}"): route.name for route in every_route() for method in route.methods or ()
    }
    asking = {names[without_names(f"{route.method} {route.path}")] for route in ROUTES if route.action}
    assert asking - {entry["operation"] for entry in refusals} == set()
