from concurrent.futures import ThreadPoolExecutor

from pilothouse.agents.declared import Declaration, sync_declared
from tests.support.agents import new_agent
from tests.support.processes import wait_for
from tests.support.spans import send, simple


def sync(api, digest="one", locked=("refund",), **fields):
    fields = {"model": "o3", "tools": ["refund", "ui"]} | fields
    declaration = Declaration("Support", "support", "configuration", digest, list(locked), fields)
    sync_declared(api.platform, api.tenant_id, [declaration])
    [card] = [each for each in api.get("/api/agents").json()["agents"] if each["declared_as"]]
    return api.get(f"/api/agents/{card['id']}").json()["agent"]


def change(api, agent, **fields):
    return api.patch(f"/api/agents/{agent['id']}", json={"agent": fields})


def test_each_new_digest_makes_one_version_however_many_sync(any_api):
    with ThreadPoolExecutor() as pool:
        for digest in ("one", "two"):
            agent, *_ = pool.map(lambda each: sync(any_api, each, instructions=each), [digest] * 4)
    assert (agent["status"], agent["version_count"], agent["release_digest"]) == ("active", 2, "two")
    newest, _ = any_api.get(f"/api/agents/{agent['id']}/versions").json()["versions"]
    assert newest["change_summary"] == "Changed instructions in code"
    assert sync(any_api, "three")["instructions"] is None


def test_it_never_takes_over_an_agent_that_was_made_in_the_console(api):
    own = new_agent(api, "Support", instructions="Mine")
    first, second = sync(api), sync(api, "two")
    assert (first["id"], first["slug"]) == (second["id"], "support-1")
    assert api.get(f"/api/agents/{own['id']}").json()["agent"].items() >= own.items()


def test_the_console_adds_approvals_but_lifts_none_and_changes_no_code(api):
    agent = sync(api)
    assert change(api, agent, model="other").json()["code"] == "declared_agent"
    changed = change(api, agent, model="o3", status="archived", approval_required_tools=["render_ui"]).json()["agent"]
    assert changed["approval_required_tools"] == ["refund", "render_ui"]
    first = api.get(f"/api/agents/{agent['id']}/versions").json()["versions"][-1]
    assert api.post(f"/api/agents/{agent['id']}/restore", json={"version_id": first["id"]}).status_code == 422
    later = sync(api, "two", locked=["cancel"])
    assert (later["status"], later["approval_required_tools"]) == ("archived", ["cancel", "render_ui"])


def test_its_copy_keeps_the_tools_that_exist_here(api):
    reply = api.post(f"/api/agents/{sync(api)['id']}/duplicate").json()
    assert (reply["agent"]["declared_as"], reply["agent"]["tools"], reply["left_out_tools"]) == (
        None,
        ["ui"],
        ["refund"],
    )


def test_its_traces_count_for_it_and_register_no_second_agent(api):
    agent = sync(api, agent_class_name="support_agent")
    of_a_deleted_agent = {"platform.agent_id": "gone", "pilothouse.source": "workbench"}
    send(
        api, simple(agent="Support"), simple(agent="support_agent"), simple(agent="Gone", attributes=of_a_deleted_agent)
    )
    url = f"/api/agents/{agent['id']}"
    seen = wait_for(lambda: (now := api.get(url).json()["agent"])["stats"]["last_run_at"] and now)
    assert (seen["stats"]["runs"], seen["updated_at"]) == (2, agent["updated_at"])
    assert api.get("/api/agents").json()["meta"]["total"] == 1


def test_the_conversations_that_its_app_reports_are_its_interactions(any_api):
    agent = sync(any_api, agent_class_name="support_agent")
    by_id = simple("By id", agent="Support", ago=40, attributes={"platform.agent_id": agent["id"]})
    send(any_api, simple("By name", agent="support_agent"), by_id, simple("Another's", agent="other"))
    rows = any_api.get("/api/interactions", params={"agent_id": agent["id"]}).json()["interactions"]
    assert [(row["preview"]["input"], row["agent"]["id"]) for row in rows] == [
        ("By name", agent["id"]),
        ("By id", agent["id"]),
    ]
