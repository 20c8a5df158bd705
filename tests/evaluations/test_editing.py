import pytest

from tests.support.agents import new_agent
from tests.support.suites import new_suite, read

PASTED = """# Open tickets
Which tickets mention a refund? | tools: find_tickets
Show the tickets with no assignee | notes: Lists them all
# History
Who changed the policy? | contains: policy | key: who
"""
DOCUMENT = """suite: desk
criteria: [{type: min_length, config: {chars: 5}}]
pass: {threshold: 0.9}
groups:
  - key: loans
    scenarios:
      - {key: renew, prompt: Renew it}
      - {key: live, prompt: What is due?, production_only: true}
"""


def create(http, agent, **fields):
    body = {"agent_id": agent["id"], "name": "Desk", "run": False} | fields
    return http.post("/api/evaluations", json={"evaluation": body})


def scenarios(http, suite):
    return {each["key"]: each for each in read(http, f"{suite}/scenarios")["scenarios"]}


def test_an_evaluation_is_made_changed_archived_and_deleted(any_api):
    agent = new_agent(any_api)
    suite = new_suite(any_api, agent, PASTED, compare_models="gpt-4o, gpt-4o-mini", max_cost=2)
    made = read(any_api, suite)["evaluation"]
    assert (made["kind"], made["scenario_count"], made["groups"]) == ("scenario", 3, ["Open tickets", "History"])
    assert (made["standing"], made["compare_models"], made["runs"]) == ("none", ["gpt-4o", "gpt-4o-mini"], [])
    assert [each["key"] for each in made["criteria"]] == [
        "response_present",
        "response_length",
        "latency",
        "token_budget",
    ]
    assert create(any_api, agent).json()["code"] == "name_taken"
    assert create(any_api, agent, name="Sampled").json()["evaluation"]["kind"] == "sampling"
    assert any_api.patch(suite, json={"evaluation": {"name": "Sampled"}}).json()["code"] == "name_taken"

    changed = any_api.patch(suite, json={"evaluation": {"archived": True, "max_cost": None}}).json()["evaluation"]
    assert (changed["standing"], changed["max_cost"], changed["name"]) == ("archived", None, "Desk")
    listed = read(any_api, "/api/evaluations")
    assert ([each["name"] for each in listed["evaluations"]], listed["archived_count"]) == (["Sampled"], 1)
    assert [each["name"] for each in read(any_api, "/api/evaluations", archived=1)["evaluations"]] == [
        "Sampled",
        "Desk",
    ]
    assert read(any_api, "/api/evaluations", agent_id="nobody")["total"] == 0

    assert any_api.get(f"{suite}/runs/latest").json()["error"] == "This evaluation has not run yet."
    assert any_api.delete(suite).status_code == 204
    assert any_api.get(f"{suite}/scenarios").status_code == 404


def test_a_document_brings_its_criteria_and_keeps_production_only_scenarios_out(api):
    agent = new_agent(api)
    suite = new_suite(api, agent, DOCUMENT)
    made = read(api, suite)["evaluation"]
    assert ([each["key"] for each in made["criteria"]], made["threshold"]) == (["min_length"], 0.9)
    assert list(scenarios(api, suite)) == ["renew"]
    own = new_suite(api, agent, DOCUMENT, "Own", criteria=[{"type": "response_present"}], include_production_only=True)
    assert [each["key"] for each in read(api, own)["evaluation"]["criteria"]] == ["response_present"]
    assert list(scenarios(api, own)) == ["renew", "live"]


@pytest.mark.parametrize("text", [PASTED, DOCUMENT, "a | group: x\nb\nc | group: y\nd | group: x"])
def test_saving_the_editors_text_as_it_is_changes_nothing(api, text):
    suite = new_suite(api, new_agent(api), text, include_production_only=True)
    first = next(iter(scenarios(api, suite).values()))
    api.patch(f"{suite}/scenarios/{first['id']}", json={"scenario": {"enabled": False}}).raise_for_status()
    before = read(api, f"{suite}/scenarios")
    assert api.put(f"{suite}/scenarios", json={"scenarios_text": before["text"]}).json() == before


def test_replacing_matches_by_key(any_api):
    suite = new_suite(any_api, new_agent(any_api), "A | key: a\nB | key: b\nC | key: c")
    before = scenarios(any_api, suite)
    any_api.patch(f"{suite}/scenarios/{before['c']['id']}", json={"scenario": {"enabled": False}})

    def replaced(text, **fields):
        rows = any_api.put(f"{suite}/scenarios", json={"scenarios_text": text, **fields}).json()["scenarios"]
        assert all(row["id"] == before[row["key"]]["id"] for row in rows)
        return [(row["prompt"], row["enabled"]) for row in rows]

    assert replaced("B2 | key: b", on_removed="disable") == [("B2", True), ("A", False), ("C", False)]
    everything = "A | key: a\nB | key: b\nC | key: c"
    assert replaced(everything, on_removed="disable") == [("A", True), ("B", True), ("C", False)]
    assert replaced("C | key: c\nA | key: a") == [("C", False), ("A", True)]


def test_merging_leaves_alone_what_it_does_not_name(any_api):
    suite = new_suite(any_api, new_agent(any_api), PASTED)
    first = scenarios(any_api, suite)["open_tickets_1"]
    any_api.patch(f"{suite}/scenarios/{first['id']}", json={"scenario": {"enabled": False}})
    batch = [
        {"key": "open_tickets_1", "prompt": "Changed"},
        {"key": "who", "prompt": "Who changed the policy?", "group": "History", "contains": ["policy"]},
        {"prompt": "New", "group": "Open tickets"},
    ]
    assert any_api.post(f"{suite}/scenarios", json={"scenarios": batch}).json() == {
        "added": ["open_tickets_3"],
        "updated": ["open_tickets_1"],
        "unchanged": ["who"],
        "scenario_count": 4,
    }
    again = any_api.post(f"{suite}/scenarios", json={"scenarios": batch[2:], "key_prefix": "batch2"})
    assert again.json()["added"] == ["batch2_open_tickets_1"]
    after = scenarios(any_api, suite)
    assert list(after) == ["open_tickets_1", "open_tickets_2", "who", "open_tickets_3", "batch2_open_tickets_1"]
    cleared = {"group": None, "expectations": {"tools": [], "contains": [], "not_contains": []}}
    assert after["open_tickets_1"] == first | cleared | {"prompt": "Changed", "enabled": False}


def test_one_scenario_is_changed_or_deleted(api):
    suite = new_suite(api, new_agent(api), PASTED)
    who = scenarios(api, suite)["who"]
    path = f"{suite}/scenarios/{who['id']}"
    changes = {"prompt": "Who **did**? | tools: none", "group": None, "follow_ups": ["And when?"]}
    assert api.patch(path, json={"scenario": changes}).json()["scenario"] == who | changes
    for bad in ({"key": "open_tickets_1"}, {"key": " "}, {"key": "k" * 201}, {"prompt": None}, {"notes": "n" * 70_000}):
        assert api.patch(path, json={"scenario": bad}).status_code == 422, bad
    assert scenarios(api, suite)["who"] == who | changes
    assert api.delete(path).status_code == 204
    assert list(scenarios(api, suite)) == ["open_tickets_1", "open_tickets_2"]


def test_what_is_refused_writes_nothing(api):
    agent = new_agent(api)
    suite = new_suite(api, agent, PASTED)
    before = read(api, f"{suite}/scenarios")
    unparsed = api.put(f"{suite}/scenarios", json={"scenarios_text": "suite: s\ngroups:\n  - key: [\n"})
    assert (unparsed.status_code, "line" in unparsed.json()["error"].lower()) == (422, True)
    assert api.put(f"{suite}/scenarios", json={"scenarios_text": " \n"}).status_code == 422
    too_many = api.post(f"{suite}/scenarios", json={"scenarios": [f"Question {n}" for n in range(1998)]})
    assert too_many.json()["code"] == "too_many_scenarios"
    too_large = api.post(f"{suite}/scenarios", json={"scenarios": ["x" * 60_000] * 40})
    assert (too_large.status_code, "2 MiB" in too_large.json()["error"]) == (422, True)
    assert read(api, f"{suite}/scenarios") == before
    assert create(api, agent, name="Other", criteria=[{"type": "contains"}]).status_code == 422
    assert create(api, {"id": "nobody"}).status_code == 404
    assert read(api, "/api/evaluations")["total"] == 1


@pytest.mark.slow
def test_an_agent_has_at_most_a_hundred(api):
    agent = new_agent(api)
    codes = [create(api, agent, name=f"Suite {n}").json().get("code") for n in range(101)]
    assert codes == [None] * 100 + ["too_many_evaluations"]
    listed = read(api, "/api/evaluations")
    assert (len(listed["evaluations"]), listed["total"]) == (50, 100)


def test_secrets_are_masked_and_nul_is_storable(any_api):
    text = f"Use {any_api.key} | contains: {any_api.key}"
    suite = new_suite(any_api, new_agent(any_api), text, name=f"Of {any_api.key} \0")
    [row] = scenarios(any_api, suite).values()
    any_api.patch(
        f"{suite}/scenarios/{row['id']}", json={"scenario": {"notes": any_api.key, "group": "\0"}}
    ).raise_for_status()
    any_api.post(f"{suite}/scenarios", json={"scenarios": [any_api.key]}).raise_for_status()
    stored = any_api.get(f"{suite}/scenarios").text + any_api.get(suite).text
    assert (any_api.key in stored, "\\u0000" in stored, "[REDACTED]" in stored) == (False, False, True)


def test_scenarios_need_their_own_permission(hosted):
    denied = set()
    http = hosted(auth=lambda _: "someone", permission_checker=lambda _user, action, _subject: action not in denied)
    agent = new_agent(http)
    suite = new_suite(http, agent)
    denied.add("replace_scenarios")
    assert create(http, agent, name="Another", scenarios=["Hello"]).status_code == 403
    assert create(http, agent, name="Another").status_code == 201
    assert http.patch(suite, json={"evaluation": {"archived": True}}).status_code == 200
