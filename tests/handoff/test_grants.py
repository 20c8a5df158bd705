import json
import time
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select, update

from pilothouse.handoff.models import Grant
from tests.handoff.operators import DASHBOARD, closing_code, next_message, refusal
from tests.support.agents import calling, connect, new_agent, run
from tests.support.members import add_member, sign_in


def new_key(http, *scopes):
    return http.post("/api/api_keys", json={"name": "backend", "scopes": scopes}).json()["api_key"]


def test_a_grant_is_view_only_for_15_minutes_unless_asked(thinking):
    reply = thinking.http.post(thinking.path)
    grant, base = reply.json(), f"{thinking.http.server.url}/browser"
    assert reply.status_code == 201
    assert (grant["allowed_tools"], grant["allowed_origins"], grant["max_fps"]) == (["status", "stream"], [], 15)
    assert 890 < (datetime.fromisoformat(grant["expires_at"]) - datetime.now(UTC)).total_seconds() <= 900
    assert (grant["run_id"], grant["session_id"]) == (thinking.run["id"], thinking.read()["session_id"])
    assert grant["embed_url"] == f"{base}/view/{grant['access_id']}#token={grant['token']}"
    assert (grant["sdk_url"], grant["control_url"]) == (f"{base}/sdk.js", f"{base}/control")
    assert grant["stream_url"] == f"{base.replace('http', 'ws')}/stream"


@pytest.mark.parametrize(
    ("field", "code", "values"),
    [
        ("expires_in", "INVALID_EXPIRY", [59, 3601, 0, -1, 90.5, "900", True, None]),
        ("allowed_origins", "INVALID_ORIGIN", [DASHBOARD, [DASHBOARD] * 21, [7]]),
        ("allowed_tools", "INVALID_ARGUMENTS", [["evaluate"], [], "status"]),
        ("max_fps", "INVALID_ARGUMENTS", [0, 61]),
        ("allowed_tool", "INVALID_ARGUMENTS", [["status"]]),
    ],
)
def test_a_bad_field_is_refused_by_name(thinking, field, code, values):
    for value in values:
        reply = thinking.http.post(thinking.path, json={field: value})
        assert refusal(reply) == (400, code), value
        assert field in reply.json()["error"]


def test_origins_are_exact(thinking):
    inexact = "https://a.test/ https://a.test/path https://*.a.test * null a.test http://a.test https://a.test?x"
    inexact += " https://user@a.test https://a.test:0 https://a.test:70000 ftp://a.test https://a.test;x https://é.test"
    for origin in [*inexact.split(), "https://a.test https://b.test", "https://a.test\n", ""]:
        assert refusal(thinking.http.post(thinking.path, json={"allowed_origins": [origin]})) == (400, "INVALID_ORIGIN")
    given = ["HTTPS://A.test:443", "https://a.test:8443", "http://localhost:3000", "http://127.0.0.1", "http://[::1]:9"]
    assert thinking.operator(allowed_origins=given).grant["allowed_origins"] == ["https://a.test", *given[1:]]


@pytest.mark.parametrize("seconds", [60, 3600])
def test_the_bounds_of_expiry_are_inclusive(thinking, seconds):
    assert thinking.operator(expires_in=seconds).do("status")["status"] == "running"


def test_control_needs_both_scopes(thinking):
    http, control = thinking.http, {"allowed_tools": ["status", "click"]}
    with http.server.client(new_key(http, "runs:read")["token"]) as reader:
        viewer = thinking.operator("status", "stream", "screenshot", by=reader)
        assert refusal(reader.post(thinking.path, json=control)) == (403, "missing_scope")
        assert refusal(reader.delete(f"{thinking.path}/{thinking.operator().id}")) == (403, "missing_scope")
        assert reader.delete(f"{thinking.path}/{viewer.id}").status_code == 204
    with http.server.client(new_key(http, "workflows:run")["token"]) as runner:
        assert refusal(runner.post(thinking.path, json=control)) == (403, "missing_scope")


def test_a_run_with_no_browser_and_one_that_has_ended(api, model):
    connect(api, model)
    model.script = calling(("ask_user", {"question": "Which?"}))
    path = f"/api/runs/{run(api, new_agent(api, tools=['ask']))['id']}"
    assert refusal(api.post(f"{path}/browser-access")) == (409, "BROWSER_NOT_READY")
    api.post(f"{path}/cancel")
    assert refusal(api.post(f"{path}/browser-access")) == (409, "RUN_ENDED")
    assert api.post("/api/runs/none/browser-access").status_code == 404


def test_a_token_opens_nothing_else_and_a_key_is_no_grant(thinking):
    operator, url = thinking.operator(), thinking.http.server.url
    for path in (f"/api/runs/{thinking.run['id']}", f"{thinking.path}/audit", "/api/console", "/"):
        assert operator.http.get(url + path).status_code == 401
    assert operator.http.post(url + thinking.path).status_code == 401
    assert refusal(thinking.http.post("/browser/control", json={"tool": "status"})) == (401, "INVALID_TOKEN")
    with thinking.http.server.client() as nobody:
        in_the_address = nobody.post(f"/browser/control?token={operator.grant['token']}", json={"tool": "status"})
        assert refusal(in_the_address) == (401, "INVALID_TOKEN")
        assert nobody.get("/browser/anything").status_code == 404


def test_a_token_is_stored_as_a_digest_and_masked(thinking):
    operator, http = thinking.operator(), thinking.http
    with http.platform.database.across_tenants() as connection:
        assert operator.grant["token"] not in str(connection.execute(select(Grant.__table__)).all())
    assert http.platform.vault.scrubber(http.tenant_id).scrub(operator.grant["embed_url"]).endswith("=[REDACTED]")


def test_a_grant_belongs_to_its_run_and_tenant(thinking, browse, api):
    other, operator = browse(api, "/checkout"), thinking.operator()
    assert refusal(operator.post({"tool": "status", "run_id": other.run["id"]})) == (400, "INVALID_ARGUMENTS")
    assert (operator.do("status")["title"], other.operator().do("status")["title"]) == ("Customer", "Checkout")
    assert other.revoke(operator).status_code == 404
    assert api.delete(f"{thinking.path}/{operator.id}").status_code == 404
    assert other.audit(operator) == []


def ends(operator, how):
    with operator.stream() as socket:
        next_message(socket, "ready")
        how()
        status, code = refusal(operator.send("status"))
        assert (status, closing_code(socket)) == (401, code)
    with operator.stream() as socket:
        assert closing_code(socket) == code
    assert refusal(operator.http.post(operator.grant["frame_url"])) == (401, code)
    return code


def test_revoking(thinking):
    operator, bystander = thinking.operator(), thinking.operator()
    with bystander.stream() as socket:
        assert ends(operator, lambda: thinking.revoke(operator)) == "ACCESS_REVOKED"
        socket.send(json.dumps({"type": "ping"}))
        next_message(socket, "pong")
    assert thinking.revoke(operator).status_code == 204
    assert thinking.http.delete(f"{thinking.path}/unknown").status_code == 404
    assert [entry["tool"] for entry in thinking.audit(operator)].count("revoke") == 1


def test_expiry(thinking):
    operator, http = thinking.operator(), thinking.http

    def age():
        with http.platform.database.write(http.tenant_id) as session:
            past = datetime.now(UTC) - timedelta(seconds=1)
            session.execute(update(Grant).where(Grant.id == operator.id).values(expires_at=past))

    assert ends(operator, age) == "ACCESS_EXPIRED"


@pytest.mark.slow
def test_expiry_by_the_clock(thinking):
    assert ends(thinking.operator(expires_in=60), lambda: time.sleep(60)) == "ACCESS_EXPIRED"


def test_access_ends_with_the_key(thinking):
    key = new_key(thinking.http, "runs:read")
    with thinking.http.server.client(key["token"]) as backend:
        operator = thinking.operator("status", "stream", by=backend)
    assert ends(operator, lambda: thinking.http.delete(f"/api/api_keys/{key['id']}")) == "ACCESS_ENDED"


@pytest.mark.parametrize(
    "how", ["finish", *(pytest.param(how, marks=pytest.mark.slow) for how in ("cancel", "delete"))]
)
def test_access_ends_with_the_run(browse, api, how):
    browsing = browse(api)
    browsing.delete = lambda: api.delete(f"/api/agents/{browsing.read()['agent_id']}").raise_for_status()
    operator = browsing.operator()
    with operator.stream() as socket:
        next_message(socket, "ready")
        getattr(browsing, how)()
        assert closing_code(socket) == "ACCESS_ENDED"
    assert refusal(operator.send("status")) == (401, "ACCESS_ENDED")


@pytest.mark.slow
def test_access_ends_when_its_members_role_changes(thinking):
    http = thinking.http
    member = add_member(http.platform, "member", http.tenant_id)
    path = f"/api/members/{member.id}"
    with http.server.client() as browser:
        controller = thinking.operator("status", "stream", "click", by=sign_in(browser, member.email))
        assert ends(controller, lambda: http.patch(path, json={"role": "viewer"})) == "ACCESS_ENDED"
        assert ends(thinking.operator("status", "stream", by=browser), lambda: http.delete(path)) == "ACCESS_ENDED"


@pytest.mark.slow
def test_a_signed_in_user_and_the_end_of_a_session(browse, hosted):
    users, denied = {"ann", "bob"}, {"bob"}
    http = hosted(
        auth=lambda request: request.headers.get("x-user", "ann"),
        actor_resolver=lambda id: id in users and id,
        permission_checker=lambda user, action, _: not (user in denied and action == "take_over_browser"),
        allow_private_hosts="127.0.0.1",
        execution_enabled=True,
    )
    browsing = browse(http)
    ann = browsing.operator().take_over()
    http.headers["x-user"] = "bob"
    assert refusal(http.post(browsing.path, json={"allowed_tools": ["click"]})) == (403, "forbidden")
    assert browsing.revoke(ann).status_code == 403
    assert ends(browsing.operator("status", "stream"), lambda: users.remove("bob")) == "ACCESS_ENDED"

    http.headers["x-user"] = "ann"
    browsers = http.console._api.state.runs.browsers
    assert ends(ann, lambda: browsers.close(browsers.own[ann.grant["session_id"]])) == "ACCESS_ENDED"
    again = browsing.operator().take_over()
    assert again.grant["session_id"] != ann.grant["session_id"]
    assert refusal(ann.send("status")) == (401, "ACCESS_ENDED")
    assert {entry["issued_by"] for entry in browsing.audit(again)} == {"ann"}
