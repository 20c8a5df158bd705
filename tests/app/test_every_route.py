"""Calls every route as nobody, as another tenant, with too few scopes and with no permission."""

import base64
import json
import re
import secrets
from dataclasses import dataclass, field

import pytest
from fastapi.routing import iter_route_contexts

from pilothouse.access.grants import ACTIONS, SCOPES
from pilothouse.app.api import Api
from tests.support.sample_trace import sample_trace

READ, WRITE = "traces:read", "traces:write"
OPEN = "open to everyone"
ANY_KEY = "any key"
FULL_KEY = "a key with all the default scopes"


@dataclass
class Route:
    line: str
    scope: str
    action: str | None = None
    send: dict = field(default_factory=dict)

    @property
    def method(self):
        return self.line.split()[0]

    def call(self, http, ids):
        with http.stream(self.method, self.line.split()[1].format(**ids), **self.send) as reply:
            endless = reply.headers.get("content-type", "").startswith("text/event-stream")
            return reply.status_code, "" if endless else reply.read().decode(errors="replace")


OTLP = {"json": {}}
ROUTES = [
    Route("GET /healthz", OPEN),
    Route("GET /openapi.json", ANY_KEY),
    Route("GET /api/console", ANY_KEY),
    Route("GET /api/operator", ANY_KEY),
    Route("GET /api/events", READ),
    Route("GET /api/events/poll", READ, send={"params": {"after": 0}}),
    Route("GET /api/agents", READ),
    Route("GET /api/api_keys", FULL_KEY),
    Route("POST /api/api_keys", FULL_KEY, "manage_api_keys", {"json": {"name": "new"}}),
    Route("DELETE /api/api_keys/{key}", FULL_KEY, "manage_api_keys"),
    Route("POST /v1/traces", WRITE, send=OTLP),
    Route("POST /v1/logs", WRITE, send=OTLP),
    Route("POST /v1/metrics", WRITE, send=OTLP),
    Route("POST /v1/{unknown_signal}", ANY_KEY, send=OTLP),
    Route("POST /api/public/otel/v1/traces", WRITE, send=OTLP),
    Route("POST /api/traces", WRITE, send={"json": {"traces": []}}),
    Route("GET /api/ingest_status", READ),
    Route("GET /api/traces", READ),
    Route("GET /api/traces/facets", READ),
    Route("GET /api/traces/export", READ),
    Route("GET /api/traces/{trace}", READ),
    Route("GET /api/traces/{trace}/spans/{span}", READ),
    Route("GET /api/traces/{trace}/files/{file}", READ),
    Route("DELETE /api/traces/{trace}/scores/{score}", FULL_KEY, "delete_traces"),  # Of another author.
    Route("DELETE /api/traces/{trace}", FULL_KEY, "delete_traces"),
    Route("DELETE /api/traces", FULL_KEY, "delete_traces", {"params": {"all": True}}),
    Route("POST /api/traces/{trace}/scores", WRITE, send={"json": {"name": "feedback", "value": 0}}),
    Route("GET /api/prices", READ),
    Route("DELETE /api/prices/{price}", FULL_KEY, "manage_settings"),
    Route("PUT /api/prices", FULL_KEY, "manage_settings", {"json": {"model": "other", "input": 1, "output": 1}}),
    Route("GET /api/metrics", READ),
    Route("GET /console", ANY_KEY),
    Route("GET /console/", ANY_KEY),
    Route("GET /console/plain.css", ANY_KEY),
    Route("GET /console/traces", READ),
    Route("GET /console/traces/{trace}", READ),
    Route("GET /console/metrics", READ),
]
# Reporting what happened is what an ingest key is for, so these are guarded by their scope alone.
REPORTING = re.compile(r"POST (/api/public/otel)?/v1/.+|POST /api/traces(/{trace}/scores)?")
MARK = "private"


def fill(http):
    """Gives the tenant one of everything, each with MARK in its text, and returns their ids."""
    image = base64.b64encode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(100_000)).decode()
    parts = [
        {"type": "text", "text": MARK},
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{image}"}},
    ]
    attributes = {"llm.model": MARK, "prompt.input.messages": json.dumps([{"role": "user", "content": parts}])}
    trace = secrets.token_hex(16)
    http.post("/api/traces", json=sample_trace(trace, agent=MARK, service=MARK, **attributes)).raise_for_status()
    http.post("/v1/traces", content=MARK, headers={"Content-Type": f"text/{MARK}"})
    detail = http.get(f"/api/traces/{trace}")
    score = http.post(f"/api/traces/{trace}/scores", json={"name": MARK, "value": 1})
    return {
        "unknown_signal": "profiles",
        "trace": trace,
        "span": detail.json()["trace"]["spans"][0]["span_id"],
        "file": re.search(r'/files/([^"]+)"', detail.text)[1],
        "score": score.json()["score"]["id"],
        "price": http.put("/api/prices", json={"model": MARK, "input": 1, "output": 2}).json()["price"]["id"],
        "key": http.post("/api/api_keys", json={"name": MARK}).json()["api_key"]["id"],
    }


def missing(ids):
    """Ids of the same forms that nobody has."""
    return {name: re.sub(r"\d", lambda digit: str((int(digit[0]) + 1) % 10), str(id)) for name, id in ids.items()} | {
        "price": 987654
    }


def holdings(http, ids):
    return [http.get(path).json() for path in (f"/api/traces/{ids['trace']}", "/api/traces", "/api/prices")] + [
        [key["id"] for key in http.get("/api/api_keys").json()["api_keys"]]
    ]


def without_names(line):
    return re.sub("{.*?}", "{}", line)


def test_every_route_is_known():
    served = {
        without_names(f"{method} {route.path}")
        for route in iter_route_contexts(Api().routes)
        for method in route.methods - {"HEAD"}
    }
    assert served == {without_names(route.line) for route in ROUTES}


def test_every_write_names_an_action():
    for route in ROUTES:
        assert route.method == "GET" or route.action in ACTIONS or REPORTING.fullmatch(route.line), route.line


def test_nobody_gets_401(any_api):
    ids = fill(any_api)
    with any_api.server.client() as nobody:
        for route in ROUTES:
            assert route.call(nobody, ids)[0] == (200 if route.scope == OPEN else 401), route.line


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize("path", ["/", "/api/nothing", "/api/public/otel/nothing", "/assets/any.js", "/healthz/more"])
def test_nobody_gets_401_where_there_is_no_route_too(api, method, path):
    with api.server.client() as nobody:
        assert nobody.request(method, path).status_code == 401


def test_another_tenant_sees_and_changes_nothing(any_api, new_tenant):
    ids, other = fill(any_api), new_tenant(any_api.database)
    before = holdings(any_api, ids)
    for route in ROUTES:
        if route.method == "GET" and "{" in route.line:
            assert route.call(any_api, ids)[0] == 200, route.line
        status, text = route.call(other, ids)
        assert status < 500, route.line
        assert MARK not in text.lower(), route.line
        if "{" in route.line and route.method != "POST":  # A score may come before its trace.
            absent_status, absent_text = route.call(other, missing(ids))
            assert (status, re.sub(r"\d+", "", text)) == (absent_status, re.sub(r"\d+", "", absent_text)), route.line
            assert status == 404, route.line
    assert holdings(any_api, ids) == before


@pytest.mark.parametrize("scope", SCOPES)
def test_a_key_reaches_only_the_routes_of_its_scope(api, scope):
    ids = fill(api)
    key = api.post("/api/api_keys", json={"name": "narrow", "scopes": [scope]}).json()["api_key"]["token"]
    with api.server.client(key) as narrow:
        for route in ROUTES:
            assert (route.call(narrow, ids)[0] != 403) == (route.scope in (OPEN, ANY_KEY, scope)), route.line


def test_each_write_asks_for_its_action_and_no_read_is_refused(hosted):
    denied = set()
    http = hosted(
        auth=lambda request: request.headers.get("x-user", "author"),
        permission_checker=lambda user, action, _: action not in denied,
    )
    ids = fill(http)
    http.headers["x-user"] = "someone else"
    before = holdings(http, ids)
    for route in ROUTES:
        denied = {route.action} if route.action else set(ACTIONS)
        if route.action or route.method == "GET":
            assert (route.call(http, ids)[0] == 403) == bool(route.action), route.line
    assert holdings(http, ids) == before
