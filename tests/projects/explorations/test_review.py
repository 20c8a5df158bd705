import base64
import random
from urllib.parse import quote

from tests.app.routes import stored_project
from tests.support.explorations import accept, own_evaluation, submit, try_submit
from tests.support.facade import call
from tests.support.suites import publish, read, result

SECRET = "sk-made/up+for=candidates"


def scenarios_path(owner):
    return f"/api/evaluations/{owner['evaluation_id']}/scenarios"


def test_candidates_are_judged_edited_rejected_and_accepted(any_api):
    http = any_api
    owner = own_evaluation(http, tools=["memory"])
    suite = f"/api/evaluations/{owner['evaluation_id']}"
    found = {
        "urls": ["/orders"],
        "steps": ["Opened Orders"],
        "recording_id": "another",
        "range": {"from_ms": 1, "to_ms": 2},
    }
    late = {
        "prompt": "Which are late?",
        "group": "Orders",
        "rubric": "Lists them",
        "tools": ["find"],
        "provenance": found,
    }
    path = submit(http, owner, late, "Hi there", "Bye")
    review = read(http, path)
    assert review["candidates"][0] == {
        "id": 1,
        "prompt": "Which are late?",
        "group": "Orders",
        "notes": "Lists them",
        "expectations": {"tools": ["find"], "contains": [], "not_contains": []},
        "verdict": "needs_tool",
        "missing_tools": ["find"],
        "state": "proposed",
        "scenario_key": None,
        "provenance": found | {"screenshots": [], "recording_id": None, "range": None},
    }
    assert (review["exploration"]["status"], review["preselected_ids"]) == ("review", [2, 3])
    assert len(read(http, scenarios_path(owner))["scenarios"]) == 1

    edited = http.patch(f"{path}/candidates/1", json={"tools": ["recall_memory"]}).json()["candidate"]
    assert (edited["verdict"], edited["notes"]) == ("answerable", "Lists them")
    http.patch(f"{path}/candidates", json={"candidate_ids": [2, 3], "state": "rejected"}).raise_for_status()
    accepted = accept(http, path, 1, edits={1: {"contains": ["late"]}}).json()
    key = f"x{review['exploration']['id']}_1"
    assert (accepted["exploration"]["status"], accepted["scenario_keys"]) == ("closed", [key])
    own, scenario = read(http, scenarios_path(owner))["scenarios"]
    assert (own["key"], scenario["notes"], scenario["expectations"]["contains"]) == ("own", "Lists them", ["late"])
    assert scenario["metadata"] == {"from_exploration": review["exploration"]["id"]}
    assert "Opened Orders" not in str(scenario)

    refused = http.patch(f"{path}/candidates/1", json={"state": "rejected", "prompt": "Changed"})
    assert (refused.status_code, read(http, path)["candidates"][0]["prompt"]) == (422, "Which are late?")
    assert http.patch(f"{path}/candidates/2", json={"state": "proposed"}).json()["exploration"]["status"] == "review"
    assert http.patch(f"{path}/candidates/{2**70}", json={}).status_code == 404
    assert http.post(f"{path}/stop").status_code == 409

    http.patch(f"{suite}/scenarios/{scenario['id']}", json={"scenario": {"enabled": False, "follow_ups": ["And?"]}})
    assert accept(http, path, 1, edits={1: {"prompt": "Late?"}}).json()["merged"]["updated"] == [key]
    again = read(http, scenarios_path(owner))["scenarios"][1]
    assert [again[name] for name in ("id", "enabled", "follow_ups", "prompt")] == [
        scenario["id"],
        False,
        ["And?"],
        "Late?",
    ]

    http.patch(f"/api/agents/{review['evaluation']['agent_id']}", json={"agent": {"tools": []}}).raise_for_status()
    assert http.post(f"{path}/verify").json()["candidates"][0]["missing_tools"] == ["recall_memory"]
    listed = read(http, "/api/explorations", **owner)["explorations"]
    assert [each["counts"] for each in listed] == [{"total": 3, "proposed": 1, "accepted": 1, "rejected": 1}]
    http.delete(suite).raise_for_status()
    assert http.get(path).status_code == 404


def test_a_refused_accept_names_each_problem_and_writes_nothing(api):
    owner = own_evaluation(api)
    path = submit(api, owner, "Fine", {"prompt": "Split", "contains": ["a, b"]}, "Rejected", "Taken", "****", "Long")
    api.patch(f"{path}/candidates/3", json={"state": "rejected"})
    taken = {"key": f"x{path.rpartition('/')[2]}_4", "prompt": "Someone else's"}
    api.post(scenarios_path(owner), json={"scenarios": [taken]}).raise_for_status()
    before = read(api, path), read(api, scenarios_path(owner))

    refused = accept(api, path, *range(1, 8), edits={1: {"prompt": "Edited"}, 6: {"rubric": "x" * 4001}})
    words = {"2": "comma", "3": "Reconsider", "4": "outside", "5": "empty", "6": "4,000", "7": "no such"}
    assert (refused.status_code, refused.json()["problems"].keys()) == (422, words.keys())
    assert all(word in refused.json()["problems"][id] for id, word in words.items())
    assert (read(api, path), read(api, scenarios_path(owner))) == before


def test_what_is_accepted_survives_a_save_in_the_suite_editor(api):
    owner, dice = own_evaluation(api), random.Random(9)
    pieces = [*"|#:-*_`'\"\\{[&\n\t\r\u2028\x85\x1b\u200bé", " ", "**", "null", "007", " | notes: ", "[a](b)", "word"]

    def text():
        return "".join(dice.choices(pieces, k=8)) + "q"

    plain = {"prompt": "## **Where** is `ORD|1`,\r\n[my](/x) *last* order_id?", "group": "A|B", "rubric": "One\n\nTwo"}
    wild = [
        {"prompt": text(), "group": text(), "rubric": text(), "contains": [text().replace("|", "")]} for _ in range(60)
    ]
    accept(api, submit(api, owner, plain, *wild), *range(1, 62)).raise_for_status()
    listed = read(api, scenarios_path(owner))
    first = listed["scenarios"][1]
    assert (first["prompt"], first["group"], first["notes"]) == ("Where is ORD/1, my last order_id?", "A/B", "One Two")
    assert api.put(scenarios_path(owner), json={"scenarios_text": listed["text"]}).json() == listed


def test_limits_refuse_or_cut_and_secrets_are_masked_first(api):
    owner = own_evaluation(api)
    api.post("/api/provider_keys", json={"provider": "openai", "credential": SECRET}).raise_for_status()
    large = {"prompt": "Large", "provenance": {"steps": ["s" * 2048] * 50}}
    for word, candidates in {
        "Candidate 2: Its prompt": ["Fine", "x" * 4001],
        "rubric": [{"prompt": "P", "rubric": "x" * 4001}],
        "at most 50": [{"prompt": "P", "contains": [str(number) for number in range(51)]}],
        "200 characters": [{"prompt": "P", "tools": ["t" * 201]}],
        "needs a prompt": [" "],
        "contians": [{"prompt": "P", "contians": ["x"]}],
        "200 items": ["P"] * 201,
        "One call": [large] * 21,
    }.items():
        refused = try_submit(api, owner, *candidates)
        assert (refused.status_code, word in refused.json()["error"]) == (422, True), refused.text
    assert try_submit(api, {}, "P").status_code == 422
    assert read(api, "/api/explorations")["total"] == 0

    forms = [
        SECRET,
        quote(SECRET, safe=""),
        base64.b64encode(SECRET.encode()).decode(),
        api.headers["authorization"][7:],
    ]
    steps = ["s" * 2040 + SECRET] * 60
    given = {"prompt": " ".join(forms), "group": "g" * 195 + SECRET, "contains": SECRET, "provenance": {"steps": steps}}
    path = submit(api, owner, given, *[large] * 15)
    kept = read(api, path)["candidates"][0]
    assert (kept["prompt"].count("[REDACTED]"), kept["group"]) == (4, "g" * 195 + "[REDA")
    assert (kept["expectations"]["contains"], kept["provenance"]["steps"]) == (
        ["[REDACTED]"],
        ["s" * 2040 + "[REDACTE"] * 50,
    )
    assert api.patch(f"{path}/candidates/1", json={"rubric": SECRET}).json()["candidate"]["notes"] == "[REDACTED]"

    earlier = {"exploration_id": path.rpartition("/")[2]}
    assert try_submit(api, earlier, *[large] * 5).json()["code"] == "candidates_too_large"
    assert try_submit(api, earlier, *["P"] * 185).json()["code"] == "too_many_candidates"
    assert try_submit(api, earlier, kept).json()["candidates"][0]["id"] == 17


def test_a_coding_agent_submits_with_the_mcp_tool(api):
    owner = own_evaluation(api)
    first = call(api, "explorations_submit", **owner, candidates=[{"prompt": "Refund?", "tools": ["refund"]}])
    assert first["candidates"] == [{"id": 1, "verdict": "needs_tool", "missing_tools": ["refund"]}]
    id = first["exploration"]["id"]
    assert first["review_url"].endswith(f"/explorations/{id}")
    more = call(api, "explorations_submit", exploration_id=id, candidates=[{"prompt": "Hi", "tools": None}] * 199)
    assert [each["id"] for each in more["candidates"]] == list(range(2, 201))

    observed = publish(api, [result("one")])[0].rpartition("/")[2]
    assert try_submit(api, {"evaluation_id": observed}, "Hi").json()["code"] == "no_target"


def test_a_projects_first_accept_makes_its_evaluation_and_the_host_is_asked(hosted):
    asked = []
    http = hosted(
        auth=lambda request: "author",
        permission_checker=lambda _, action, subject: asked.append((action, type(subject).__name__)),
        exploration_preselect_limit=lambda tenant_id: 2,
        usage_resolver=lambda tenant_id: {"runs_remaining": 7},
    )
    project = {"project_id": stored_project(http)}
    path = submit(http, project, "One", {"prompt": "Two", "contains": ["a;b"]})
    review = read(http, path)
    assert (review["evaluation"], review["preselected_ids"], review["runs_remaining"]) == (None, [], 7)
    assert {each["verdict"] for each in review["candidates"]} == {"unverified"}
    assert http.post(f"{path}/verify").json()["code"] == "tools_unreadable"
    assert (accept(http, path, 1, 2).status_code, read(http, "/api/evaluations")["total"]) == (422, 0)

    evaluation = {"evaluation_id": accept(http, path, 1).json()["evaluation"]["id"]}
    accept(http, path, 1).raise_for_status()
    assert [subject for action, subject in asked if action == "replace_scenarios"][-2:] == ["Exploration", "Evaluation"]
    later = read(http, submit(http, evaluation, "Three"))["exploration"]
    assert later["project_id"] == project["project_id"]
    for owner in (project, evaluation):
        assert read(http, "/api/explorations", **owner)["explorations"][0]["id"] == later["id"]

    assert read(http, submit(http, own_evaluation(http), *"abc"))["preselected_ids"] == [1, 2]
    http.delete(f"/api/projects/{project['project_id']}").raise_for_status()
    assert (http.get(path).status_code, read(http, "/api/explorations")["total"]) == (404, 1)


def test_a_secret_saved_since_the_proposal_is_not_accepted_into_a_scenario(api):
    owner, secret = own_evaluation(api), "sk-made__up|later-4471"
    exploration = submit(api, owner, {"prompt": f"Is {secret} valid?", "rubric": f"Names {secret}"})
    api.post("/api/provider_keys", json={"provider": "openai", "credential": secret}).raise_for_status()
    accept(api, exploration, 1).raise_for_status()
    assert "later-4471" not in read(api, scenarios_path(owner))["text"]
