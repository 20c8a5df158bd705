from pilothouse import LocalOnly
from pilothouse.runs.toolbox import memory
from tests.support.agents import connect, new_agent
from tests.support.tools import call, call_all


def test_an_agent_recalls_its_own_notes_newest_first(any_api, model):
    connect(any_api, model)
    agent, other = (new_agent(any_api, name, tools=["memory"]) for name in ("Desk", "Other"))
    notes = [{"content": "Likes tea\x00", "category": "Taste"}, {"content": f"The key is {any_api.key}"}]
    saved = call_all(any_api, model, agent, *(("save_memory", note) for note in notes))
    assert saved[0]["tool_result"] == {"saved": True, "id": saved[0]["tool_result"]["id"], "content": "Likes tea�"}
    recalled = call(any_api, model, agent, "recall_memory")
    assert [(each["content"], each["category"], each["source_agent"]) for each in recalled["entries"]] == [
        ("The key is [REDACTED]", None, "Desk"),
        ("Likes tea�", "taste", "Desk"),
    ]
    assert call(any_api, model, agent, "recall_memory", category="TASTE")["count"] == 1
    assert call(any_api, model, agent, "recall_memory", limit=1)["count"] == 1
    assert call(any_api, model, other, "recall_memory") == {"count": 0, "entries": []}


def test_a_person_edits_what_it_remembers(api, model):
    connect(api, model)
    agent, other = (new_agent(api, name, tools=["memory"]) for name in ("Desk", "Other"))
    path = f"/api/agents/{agent['id']}/memories"
    wrong = call(api, model, agent, "save_memory", content="Likes coffee", category="taste")["id"]
    added = api.post(path, json={"content": "Lives in Oslo"}).json()["memory"]
    changed = api.patch(f"{path}/{wrong}", json={"content": "Likes tea"}).json()["memory"]
    assert (changed["category"], bool(changed["run_id"]), added["source_agent"]) == ("taste", True, None)
    assert api.get(path, params={"limit": 1}).json() == {"memories": [added], "total": 2}
    assert api.delete(f"/api/agents/{other['id']}/memories/{wrong}").status_code == 404
    assert api.delete(f"{path}/{added['id']}").status_code == 204
    assert [each["content"] for each in call(api, model, agent, "recall_memory")["entries"]] == ["Likes tea"]
    assert [api.post(path, json={"content": text}).status_code for text in (" ", "x" * 4001)] == [422, 422]
    assert api.delete(f"/api/agents/{agent['id']}").is_success
    assert api.get(path).status_code == 404


def test_a_full_memory_says_so_and_loses_nothing(hosted, model, monkeypatch):
    monkeypatch.setattr(memory, "MAX_MEMORIES", 1)
    http = hosted(auth=LocalOnly())
    connect(http, model)
    agent = new_agent(http, tools=["memory"])
    saves = call_all(http, model, agent, *(("save_memory", {"content": text}) for text in ("One", "Two")))
    assert "memory is full" in saves[1]["tool_error"]
    assert [each["content"] for each in http.get(f"/api/agents/{agent['id']}/memories").json()["memories"]] == ["One"]
