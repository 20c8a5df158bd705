import asyncio
from types import SimpleNamespace

import pytest
from fastapi import HTTPException

from pilothouse import LocalOnly, Pilothouse, PilothouseError

NO_TRACES = {"traces": []}


def test_auth_is_required(new_console):
    with pytest.raises(TypeError, match="auth"):
        Pilothouse()
    for wrong in (None, True, LocalOnly):
        with pytest.raises(PilothouseError, match="auth must be"):
            new_console(auth=wrong)


def plain(request):
    with pytest.raises(RuntimeError):  # A plain function may block, so it must not be on the loop.
        asyncio.get_running_loop()
    return request.headers.get("x-user")


async def coroutine(request):
    return request.headers.get("x-user")


@pytest.mark.parametrize("auth", [plain, coroutine, lambda request: coroutine(request)])
def test_auth_may_be_plain_or_async(hosted, auth):
    http = hosted(auth=auth)
    assert http.get("/api/console", headers={"x-user": "someone"}).json()["user"] == "someone"
    assert http.get("/api/console").status_code == 401
    assert http.post("/api/traces", json=NO_TRACES).status_code == 401


def test_an_anonymous_user_object_is_not_signed_in(hosted):
    http = hosted(auth=lambda request: SimpleNamespace(is_authenticated=False))
    assert http.get("/api/console").status_code == 401


def test_auth_may_refuse_in_the_way_of_its_framework(hosted):
    def auth(request):
        raise HTTPException(401, "Who is there?", {"WWW-Authenticate": "Basic"})

    http = hosted(auth=auth)
    for path in ("/api/console", "/traces"):
        reply = http.get(path)
        assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Basic")


def test_a_broken_auth_lets_nobody_in(hosted):
    reply = hosted(auth=lambda request: request.headers["private-detail"]).get("/api/console")
    assert reply.status_code == 500
    assert "private-detail" not in reply.text


def test_the_hosts_own_bearer_tokens_reach_its_auth(hosted):
    http = hosted(auth=lambda request: request.headers["authorization"] == "Bearer host-token")
    assert http.get("/api/console", headers={"Authorization": "Bearer host-token"}).status_code == 200


def test_a_page_goes_to_sign_in_and_the_api_gets_a_bare_401(team):
    http = team(sign_in_path="/admin/in", sign_out_path="/admin/out")
    assert http.get("/api/console").json()["sign_out_path"] == "/admin/out"
    del http.headers["x-user"]
    assert http.get("/traces").headers["location"] == "/admin/in"
    assert http.get("/api/traces").status_code == 401


def test_without_a_sign_in_path_a_page_says_that_the_session_ended(team):
    page = team().get("/traces", headers={"x-user": "unknown"})
    assert page.status_code == 401
    assert "session has expired" in page.text


def test_a_csrf_token_serves_only_its_own_user(team):
    http = team()
    browser = {"Cookie": "session=1", "X-CSRF-Token": http.get("/api/console").json()["csrf_token"]}
    assert http.post("/api/api_keys", json={"name": "x"}, headers=browser).status_code == 201
    assert http.post("/api/api_keys", json={"name": "x"}, headers=browser | {"x-user": "member"}).status_code == 403


def test_the_resolver_puts_each_user_in_their_tenant(team, database_url):
    http = team(tenant_resolver=lambda user: user.team, database_url=database_url)
    key = http.post("/api/api_keys", json={"name": "red key"}).json()["api_key"]["token"]

    def names(user):
        return [key["name"] for key in http.get("/api/api_keys", headers={"x-user": user}).json()["api_keys"]]

    assert (names("member"), names("outsider")) == (["red key"], [])
    assert http.get("/api/traces", headers={"x-user": "teamless"}).json()["code"] == "no_tenant"
    assert http.post("/api/traces", json=NO_TRACES).status_code == 401
    assert http.post("/api/traces", json=NO_TRACES, headers={"Authorization": f"Bearer {key}"}).status_code == 202


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"multi_tenant": True}, "needs a tenant_resolver"),
        ({"multi_tenant": False, "tenant_resolver": str}, "needs multi_tenant"),
        ({"tenant_resolver": str, "ingest_api_key": "made-up"}, "belongs to no tenant"),
        ({"permission_checker": coroutine}, "plain function"),
    ],
)
def test_setups_that_would_mix_tenants_or_skip_a_check_are_refused(team, options, message):
    with pytest.raises(PilothouseError, match=message):
        team(**options)
