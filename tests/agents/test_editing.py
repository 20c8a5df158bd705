import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import Column, Integer, MetaData, Table, create_engine

from pilothouse import LocalOnly
from pilothouse.core.errors import NotFound
from pilothouse.runs.owned import delete_owned_agent, owned_agent
from tests.support.agents import connect, new_agent, run, start
from tests.support.model_server import Reply, in_turn
from tests.support.processes import wait_for
from tests.support.sample_trace import sample_trace


def change(api, agent, base_version=None, **fields):
    return api.patch(f"/api/agents/{agent['id']}", json={"agent": fields, "base_version": base_version})


def versions(api, agent, **params):
    return api.get(f"/api/agents/{agent['id']}/versions", params=params).json()["versions"]


def schema_format(schema):
    return {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}


def test_a_name_is_enough(any_api):
    agent = new_agent(any_api, "  Café helper ")
    assert [agent[field] for field in ("name", "slug", "status", "provider", "model", "version_count")] == [
        *("Café helper", "cafe-helper", "draft", "openai", "gpt-4o-mini", 1)
    ]
    page = any_api.get(f"/api/agents/{agent['id']}").json()
    assert page["agent"].items() >= agent.items()
    assert ([each["change_summary"] for each in page["versions"]], page["recent_runs"]) == (["Created"], [])


def test_every_field_comes_back_as_it_was_given(any_api):
    fields = {
        "slug": "own_slug",
        "description": "Helps",
        "status": "active",
        "instructions": "Line one\r\n  ¡dos! 😀\n",
        "action_prompts": [{"name": "sum_up", "prompt": "Briefly.", "expose_as_tool": True}],
        "tools": ["code", "ui"],
        "approval_required_tools": ["calculate"],
        "mcp_servers": ["git", {"key": "files", "tools": []}],
        "model_config": {"temperature": 0, "max_tokens": 50, "top_p": 0.5, "api": "chat"},
        "response_format": schema_format({"type": "object", "properties": {"a": {"default": None}}}),
        "limits": {"max_turns": 3, "max_seconds": 1.5, "max_cost": 0.25},
        "preset_type": "writing",
        "appearance": {"hatAccessory": "feather"},
        "instruction_sets": ["python"],
    }
    agent = new_agent(any_api, **fields)
    assert any_api.get(f"/api/agents/{agent['id']}").json()["agent"].items() >= fields.items()


def test_bad_fields_are_named_and_nothing_is_stored(api):
    nested = {}
    for _ in range(50):
        nested = {"type": "object", "properties": {"a": nested}}
    refused = [
        ({"name": " x "}, "name"),
        ({"name": "x" * 101}, "name"),
        ({"name": None}, "name"),
        ({"slug": "No Spaces"}, "slug"),
        ({"model": " "}, "model"),
        ({"provider": "opnai"}, "No provider named opnai"),
        ({"provider": "codex"}, "code sessions alone"),
        ({"status": "observed"}, "status"),
        ({"tools": ["terminal"]}, "no tool named terminal"),
        ({"action_prompts": [{"name": "ask"}]}, "already has the action ask"),
        ({"action_prompts": [{"name": "9lives"}]}, "Start with a letter"),
        ({"action_prompts": [{"name": "a"}, {"name": "a"}]}, "Two actions are named a"),
        ({"mcp_servers": ["git", {"name": "git"}]}, "Two entries name git"),
        ({"model_config": {"temperature": 3}}, "temperature"),
        ({"limits": {"max_turn": 3}}, "max_turn"),
        ({"response_format": {"type": "json_schema"}}, "go together"),
        ({"response_format": schema_format({"type": "objekt"})}, "no JSON Schema"),
        ({"response_format": schema_format({"type": "array"})}, "top level"),
        ({"response_format": schema_format(nested)}, "nest"),
        ({"instructions": "x" * 200_001}, "instructions"),
        ({"preset_type": "pirate"}, "preset_type"),
    ]
    for fields, named in refused:
        reply = api.post("/api/agents", json={"agent": {"name": "Helper"} | fields})
        assert reply.status_code == 422, fields
        assert named in reply.json()["errors"][0]
    assert api.get("/api/agents").json()["agents"] == []


def test_a_change_names_a_provider_that_exists_or_the_one_that_it_had(api):
    agent = new_agent(api)
    refused = change(api, agent, provider="gateway")
    assert (refused.status_code, refused.json()["code"]) == (422, "unknown_provider")
    api.post("/api/provider_keys", json={"provider": "gateway", "base_url": "http://127.0.0.1/v1"}).raise_for_status()
    change(api, agent, provider="gateway").raise_for_status()
    api.delete("/api/provider_keys/gateway").raise_for_status()
    assert change(api, agent, provider="gateway", instructions="Two").json()["agent"]["version_count"] == 3


def test_a_provider_that_only_the_apps_resolver_knows_exists(hosted):
    known = {"house": {"base_url": "http://127.0.0.1/v1"}}
    http = hosted(auth=LocalOnly(), provider_credentials_resolver=lambda _, provider: known.get(provider))
    assert change(http, new_agent(http, provider="house"), provider="mouse").status_code == 422


def test_secrets_and_unstorable_text_do_not_reach_the_record(any_api):
    agent = new_agent(any_api, "A\x00B", action_prompts=[{"name": "a", "prompt": f"Use {any_api.key}"}])
    assert (agent["name"], agent["action_prompts"][0]["prompt"]) == ("A\ufffdB", "Use [REDACTED]")
    assert any_api.key not in str(versions(any_api, agent))
    assert any_api.get("/api/agents/%00").status_code == 404


def test_slugs_count_up_also_when_made_at_once(any_api):
    with ThreadPoolExecutor() as pool:
        made = list(pool.map(lambda _: new_agent(any_api, "日本語"), range(4)))
    assert sorted(agent["slug"] for agent in made) == ["agent", "agent-1", "agent-2", "agent-3"]
    assert change(any_api, new_agent(any_api), slug="agent-2").status_code == 422


def test_only_a_change_of_configuration_makes_a_version(any_api):
    agent = new_agent(any_api, instructions="One")
    same = change(any_api, agent, name="Renamed", status="archived", instructions="One").json()["agent"]
    assert (same["name"], same["slug"], same["version_count"]) == ("Renamed", "helper", 1)
    for fields in ({"model": "o3", "instructions": "Two"}, {"provider": "ollama"}, {"limits": {"max_turns": 2}}):
        change(any_api, agent, **fields).raise_for_status()
    found = versions(any_api, agent)
    assert [(each["version_number"], each["change_summary"], each["is_latest"]) for each in found] == [
        *((4, "Changed limits", True), (3, "Changed provider", False)),
        *((2, "Changed instructions, model", False), (1, "Created", False)),
    ]
    assert (found[2]["diff"]["instructions"], found[2]["created_by"]) == ({"from": "One", "to": "Two"}, "tests")
    assert versions(any_api, agent, limit=1, before=3) == [found[2]]


def test_restoring_makes_a_version_and_keeps_the_name(api):
    agent = new_agent(api, instructions="One", tools=["code"])
    change(api, agent, name="Renamed", instructions="Two", tools=[], model="o3")
    first = {"version_id": versions(api, agent)[-1]["id"]}
    for _ in range(2):
        restored = api.post(f"/api/agents/{agent['id']}/restore", json=first).json()["agent"]
        assert [restored[field] for field in ("name", "instructions", "tools", "model", "version_count")] == [
            *("Renamed", "One", ["code"], "gpt-4o-mini", 3)
        ]
    assert api.post(f"/api/agents/{new_agent(api)['id']}/restore", json=first).status_code == 404


def test_edits_at_once_each_get_a_version_and_lose_nothing(any_api):
    agent = new_agent(any_api)
    edits = [{"instructions": f"Take {number}"} for number in range(6)] + [{"model": "o3"}, {"tools": ["ui"]}]
    with ThreadPoolExecutor(8) as pool:
        assert {reply.status_code for reply in pool.map(lambda edit: change(any_api, agent, **edit), edits)} == {200}
    found = versions(any_api, agent)
    assert [each["version_number"] for each in found] == list(range(9, 0, -1))
    assert all(len(each["diff"]) == 1 for each in found[:-1])
    assert (found[0]["snapshot"]["model"], found[0]["snapshot"]["tools"]) == ("o3", ["ui"])


def test_an_edit_of_an_old_version_is_refused_only_where_it_would_overwrite(api):
    agent = new_agent(api, instructions="One")
    change(api, agent, 1, instructions="Theirs").raise_for_status()
    stale = change(api, agent, 1, instructions="Mine", model="o3")
    assert (stale.status_code, stale.json()["code"]) == (409, "stale_version")
    merged = change(api, agent, 1, model="o3").json()["agent"]
    assert (merged["instructions"], merged["model"], merged["version_count"]) == ("Theirs", "o3", 3)


def test_a_duplicate_is_a_draft_with_its_own_history(api):
    agent = new_agent(api, "N" * 100, status="active", tools=["search"])
    change(api, agent, instructions="Two")
    reply = api.post(f"/api/agents/{agent['id']}/duplicate")
    copy = reply.json()["agent"]
    assert (reply.status_code, copy["name"], copy["status"]) == (201, "N" * 93 + " (Copy)", "draft")
    assert (copy["instructions"], copy["tools"], copy["version_count"]) == ("Two", ["search"], 1)


def test_an_observed_agent_is_read_only_and_its_copy_gains_no_capability(api):
    sent = sample_trace()
    sent["traces"][0]["spans"][1] |= {"type": "tool", "name": "tool.search", "attributes": {"tool.name": "search"}}
    api.post("/api/traces", json=sent)
    [agent] = wait_for(lambda: api.get("/api/agents").json()["agents"])
    for fields in ({"instructions": "New"}, {"status": "active"}):
        assert change(api, agent, **fields).json()["code"] == "observed_agent"
    reply = api.post(f"/api/agents/{agent['id']}/duplicate").json()
    assert (reply["agent"]["model"], reply["agent"]["tools"], reply["left_out_tools"]) == (
        "gpt-4o-mini",
        [],
        ["search"],
    )
    assert change(api, reply["agent"], instructions="New").status_code == 200


def test_deleting_takes_its_conversations_and_files(any_api):
    agent, blobs = new_agent(any_api), any_api.platform.blobs
    url = f"/api/agents/{agent['id']}"
    conversation = any_api.post(f"{url}/conversations", json={}).json()["conversation"]
    blobs.put(any_api.tenant_id, key := f"agents/{agent['id']}/file", b"data")
    assert any_api.delete(url).json() == {"success": True}
    for gone in (url, f"{url}/versions", f"/api/interactions/{conversation['id']}"):
        assert any_api.get(gone).status_code == 404
    with pytest.raises(NotFound):
        blobs.get(any_api.tenant_id, key)


def test_the_files_of_a_projects_own_agent_go_with_it(api):
    platform = api.platform
    agent = owned_agent(platform, api.tenant_id, api.tenant_id, name="Explorer", provider="openai", model="small")
    platform.blobs.put(api.tenant_id, key := f"agents/{agent.id}/file", b"data")
    with platform.database.write(api.tenant_id) as session:
        delete_owned_agent(platform, session, api.tenant_id)
    with pytest.raises(NotFound):
        platform.blobs.get(api.tenant_id, key)


def test_an_agent_that_is_named_after_a_model_starts_with_its_schema_tools(hosted):
    http = hosted(auth=LocalOnly())
    orders = Table("orders", MetaData(), Column("id", Integer, primary_key=True))
    http.console.add_schema_tools(orders, filterable=["id"], returns=["id"], engine=create_engine("sqlite://"))
    assert new_agent(http, "OrderAgent")["tools"] == ["count_orders", "find_orders", "get_order"]
    assert (new_agent(http, "OrderAgent", tools=["ui"])["tools"], new_agent(http, "Order")["tools"]) == (["ui"], [])


def test_deleting_an_agent_while_it_runs_leaves_nothing_behind(any_api, model):
    connect(any_api, model)
    model.script = in_turn(Reply("A long answer", pause=(go_on := threading.Event())))
    agent = new_agent(any_api)
    started = start(any_api, agent)
    wait_for(lambda: model.prompts)
    any_api.delete(f"/api/agents/{agent['id']}").raise_for_status()
    go_on.set()
    assert run(any_api, new_agent(any_api, "Next"))["status"] == "complete"
    assert any_api.get(f"/api/runs/{started['id']}").status_code == 404
    assert [each["name"] for each in any_api.get("/api/agents").json()["agents"]] == ["Next"]


def test_an_approval_for_a_misspelt_tool_is_refused(api):
    misspelt = {"name": "Lax", "tools": ["code"], "approval_required_tools": ["calculat"]}
    assert "no tool named calculat" in api.post("/api/agents", json={"agent": misspelt}).json()["error"]
    agent = api.post("/api/agents", json={"agent": {"name": "Lax"}}).json()["agent"]
    assert api.patch(f"/api/agents/{agent['id']}", json={"agent": misspelt}).status_code == 422
