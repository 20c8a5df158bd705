"""The audit log: what each door leaves in it, who reads it, and how."""

import json
import re
from datetime import timedelta

import pytest
from sqlalchemy import event

from pilothouse import LocalOnly
from pilothouse.access.audit.expiring import expire_entries
from pilothouse.access.audit.models import AuditEvent
from pilothouse.core.errors import Overloaded
from tests.support import facade, spans
from tests.support.agents import new_agent
from tests.support.processes import REPOSITORY

SECRET = "sk-made-up-for-the-audit"


def log(http, **query):
    return http.get("/api/audit_log", params=query).raise_for_status().json()["entries"]


def told(entries, *fields):
    """Oldest first."""
    return [tuple(entry[field] for field in fields) for entry in reversed(entries)]


def test_members_deeds_and_refusals_are_told_to_admins_alone(team):
    http = team(permission_checker=lambda user, action, _: user.admin, provider_key_scope="personal_override")
    key = http.post("/api/api_keys", json={"name": "Nightly"}).json()["api_key"]
    agent = new_agent(http, "Desk", instructions="A body that is not for the log.")
    http.post("/api/provider_keys", json={"provider": "openai", "credential": SECRET}).raise_for_status()
    http.delete("/api/mcp_servers/none")
    trace = spans.stored(http, spans.simple("Hello"))
    http.delete(f"/api/traces/{trace['trace_id']}").raise_for_status()
    http.post("/api/evaluations/preview", json={"scenarios_text": "Hi"}).raise_for_status()

    http.headers["x-user"] = "member"
    assert http.delete(f"/api/api_keys/{key['id']}").status_code == 403
    http.post("/api/provider_keys", json={"provider": "openai", "credential": SECRET, "scope": "personal"})
    assert http.get("/api/audit_log").status_code == 403

    http.headers["x-user"] = "admin"
    entries = log(http)
    assert told(entries, "actor_name", "operation", "actions", "outcome", "target_type", "target_name") == [
        ("admin", "create_api_key", ["manage_api_keys"], "allowed", "api_key", "Nightly"),
        ("admin", "create_agent", ["edit_agents"], "allowed", "agent", "Desk"),
        ("admin", "save_provider_key", ["manage_credentials"], "allowed", "provider_key", "openai"),
        ("admin", "remove_mcp_server", ["manage_settings"], "failed", "mcp_server", None),
        ("admin", "delete_trace", ["delete_traces"], "allowed", "trace", None),
        ("member", "revoke_api_key", ["manage_api_keys"], "refused", "api_key", "Nightly"),
        ("member", "save_provider_key", [], "allowed", "provider_key", "openai"),
        ("member", "read_audit_log", ["manage_settings"], "refused", None, None),
    ]
    assert {key["id"], agent["id"], trace["trace_id"]} <= {entry["target_id"] for entry in entries}
    assert set(told(entries, "door", "address", "actor_id")) == {("http", "127.0.0.1", id) for id in "12"}
    assert [text for text in (SECRET, key["token"], "A body") if text in json.dumps(entries)] == []


def test_a_key_is_named_through_http_and_mcp_and_reads_leave_nothing(api):
    agent, reader = new_agent(api, "Desk"), facade.key_with(api, "traces:read")
    facade.call(api, "agents_update", agent=agent["id"], instructions="Be brief.")
    facade.call(api, "agents_list")
    spans.stored(api, spans.simple("Hello"))
    with api.server.client(reader["token"]) as narrow:
        for _ in range(5):
            assert narrow.delete(f"/api/api_keys/{reader['id']}").status_code == 403
        facade.refusal(narrow, "agents_update", agent=agent["id"], instructions="Be rude.")
    entries = told(log(api), "key_name", "door", "operation", "outcome")
    assert list(dict.fromkeys(entries)) == [
        ("tests", "http", "create_agent", "allowed"),
        ("tests", "http", "create_api_key", "allowed"),
        ("tests", "mcp", "agents_update", "allowed"),
        ("mcp", "http", "revoke_api_key", "refused"),
        ("mcp", "mcp", "agents_update", "refused"),
    ]
    assert len(entries) <= 6  # The same refusal is told once a minute, and a minute may have turned.


def test_filters_and_pages(any_api):
    api = any_api
    for name in ("One", "Two", "100%"):
        new_agent(api, name)
    api.delete("/api/mcp_servers/none")
    everything = log(api)
    first = api.get("/api/audit_log", params={"per_page": 3}).json()
    last = api.get("/api/audit_log", params={"per_page": 3, "before": first["next_before"]}).json()
    assert (first["entries"] + last["entries"], last["next_before"]) == (everything, None)

    two = everything[2]
    for query, expected in (
        ({"q": "CREATE tw"}, [two]),
        ({"q": "%"}, [everything[1]]),
        ({"q": "\0"}, []),
        ({"target": two["target_id"]}, [two]),
        ({"actor": two["key_id"], "minutes": 5, "door": "http"}, everything),
        ({"actor": "someone else"}, []),
        ({"action": "manage_settings"}, everything[:1]),
        ({"outcome": "allowed", "operation": "create_agent"}, everything[1:]),
        ({"since": two["created_at"], "until": everything[1]["created_at"]}, [two]),
        ({"since": "0001-01-01T00:00:00+14:00", "until": "9999-12-31T23:59:59-12:00", "minutes": 10**8}, everything),
    ):
        assert log(api, **query) == expected, query
    for query in ({"action": "fly"}, {"before": "x"}, {"per_page": 501}, {"q": "a " * 11}):
        assert api.get("/api/audit_log", params=query).status_code == 422


def test_no_change_is_stored_without_its_entry_and_old_entries_expire(hosted):
    def refuse(*_):
        raise Overloaded("The disk is busy.")

    http = hosted(auth=LocalOnly())
    event.listen(AuditEvent, "before_insert", refuse, once=True)
    assert http.post("/api/api_keys", json={"name": "Unseen"}).status_code == 503
    assert http.get("/api/api_keys").json()["api_keys"] == []
    assert told(log(http), "operation", "outcome") == [("create_api_key", "failed")]

    expire_entries(http.console.platform, timedelta(days=1))
    assert len(log(http)) == 1
    expire_entries(http.console.platform, timedelta(microseconds=1))
    assert log(http) == []


def test_the_manuals_example(api):
    [example] = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/audit.md").read_text(), re.DOTALL)
    facade.key_with(api)
    printed = []
    exec(example, {"http": api, "print": lambda *words: printed.append(words[1:])})
    assert printed == [("tests", "create_api_key", "mcp")]


@pytest.mark.slow
def test_commands_on_the_database_are_told_and_the_command_reads_them(serve):
    server = serve(env={"LOGNAME": "ada"})
    server.env["PILOTHOUSE_URL"] = server.url
    token = server.run("keys", "create", "--name", "Deploy").stdout.strip()
    [entry] = json.loads(server.run("audit", "--json").stdout)["entries"]
    assert told([entry], "actor_name", "door", "operation", "target_name", "address") == [
        ("ada (command line)", "cli", "keys create", "Deploy", None)
    ]
    listed = server.run("audit", "--since", "1h", "--outcome", "allowed").stdout
    assert ("api_key Deploy" in listed, token in listed) == (True, False)
