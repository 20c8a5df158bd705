import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import text

from pilothouse import Members
from pilothouse.access.keys import revoke_key
from tests.support.members import add_member, sign_in
from tests.support.processes import wait_for


def create(api, **fields):
    return api.post("/api/api_keys", json={"name": "new"} | fields).raise_for_status().json()["api_key"]


def bearer(key):
    return {"Authorization": f"Bearer {key['token']}"}


def listed(api, key):
    return next(each for each in api.get("/api/api_keys").json()["api_keys"] if each["id"] == key["id"])


def test_a_key_is_shown_once_and_stored_as_a_digest(any_api):
    key = create(any_api, name="  Ünïcode 鍵 ")
    token = key.pop("token")
    assert re.fullmatch(r"ph_[1-9A-HJ-NP-Za-km-z]{32}", token)
    assert (key["name"], key["masked_token"]) == ("Ünïcode 鍵", f"{token[:7]}…{token[-4:]}")
    assert listed(any_api, key) == key
    with any_api.platform.database.across_tenants() as connection:
        assert token[7:-4] not in str(connection.execute(text("SELECT * FROM pilothouse_api_keys")).all())


def test_times_are_right_when_the_server_and_the_database_are_far_from_utc(any_api):
    key = create(any_api)
    assert key["last_used_at"] is None
    any_api.get("/api/console", headers=bearer(key))
    wait_for(lambda: listed(any_api, key)["last_used_at"])
    for field in ("created_at", "last_used_at"):
        assert abs(datetime.fromisoformat(listed(any_api, key)[field]) - datetime.now(UTC)) < timedelta(minutes=5)


def test_approvals_is_the_only_scope_left_out_by_default(api):
    scopes = api.get("/api/console").json()["scopes"]
    assert [scope["name"] for scope in scopes if not scope["default"]] == ["approvals:write"]
    assert create(api)["scopes"] == [scope["name"] for scope in scopes if scope["default"]]


def test_a_key_cannot_give_more_than_it_has(api):
    usual, narrow = bearer(create(api)), bearer(create(api, scopes=["traces:write"]))
    assert api.post("/api/api_keys", json={"name": "x", "scopes": ["traces:read"]}, headers=usual).status_code == 201
    assert (
        api.post("/api/api_keys", json={"name": "x", "scopes": ["approvals:write"]}, headers=usual).status_code == 403
    )
    assert api.post("/api/api_keys", json={"name": "x", "scopes": ["traces:write"]}, headers=narrow).status_code == 403


def test_revoking_is_honoured_at_once(any_api):
    key = create(any_api)
    assert any_api.get("/api/console", headers=bearer(key)).status_code == 200
    assert any_api.delete(f"/api/api_keys/{key['id']}").status_code == 204
    assert any_api.get("/api/console", headers=bearer(key)).json()["code"] == "invalid_key"
    for missing in (key["id"], "%00"):
        assert any_api.delete(f"/api/api_keys/{missing}").status_code == 404


def test_revoking_in_another_process_is_honoured_within_a_second(any_api):
    key = create(any_api)
    assert any_api.get("/api/console", headers=bearer(key)).status_code == 200
    revoke_key(any_api.platform, any_api.platform.own_caller(any_api.tenant_id), key["id"])
    time.sleep(1)
    assert any_api.get("/api/console", headers=bearer(key)).status_code == 401


@pytest.mark.slow
def test_a_key_that_was_used_lately_is_kept_in_memory_with_its_creator(hosted):
    http = hosted(auth=Members())
    platform, member = http.console.platform, add_member(http.console.platform, "admin")
    token = create(sign_in(http, member.email))["token"]
    assert platform.keyring.look_up(token)
    for _ in range(2):
        time.sleep(1)
        wait_for(lambda: platform.keyring.recall(token) and platform.directory.recall(member.id))


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ('{"name": " "}', "name"),
        ('{"name": "%s"}' % ("x" * 101), "name"),
        (r'{"name": "a\u0000b"}', "name"),
        (r'{"name": "\ud83d"}', "name"),
        ('{"name": "x", "scopes": []}', "scopes"),
        ('{"name": "x", "scopes": ["everything"]}', "scopes"),
        ('{"name": "x", "scope": ["traces:read"]}', "scope"),
    ],
)
def test_bad_input_names_its_field(api, body, field):
    reply = api.post("/api/api_keys", content=body, headers={"Content-Type": "application/json"})
    assert (reply.status_code, reply.json()["code"]) == (422, "invalid")
    assert reply.json()["errors"][0].startswith(field)


def test_writers_in_two_processes_never_see_a_lock_error(any_api):
    def write(number):
        if number % 2:
            create(any_api)
        else:
            any_api.platform.events.publish(any_api.tenant_id, "prices")

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(write, range(120)))
    assert len(any_api.get("/api/api_keys").json()["api_keys"]) == 61
    assert len(any_api.get("/api/events/poll", params={"after": 0}).json()["events"]) == 121
