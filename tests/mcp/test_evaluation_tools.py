import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pilothouse import LocalOnly
from tests.support.agents import connect, new_agent
from tests.support.agents import run as run_agent
from tests.support.facade import call, key_with, refusal
from tests.support.model_server import Reply
from tests.support.processes import wait_for
from tests.support.replays import PRESENT
from tests.support.suites import publish, result

CATALOG = """
catalog: desk
products:
  - key: triage
    agent: Helper
    criteria: [response_present]
    sets:
      - key: smoke
        scenarios:
          - {key: where, prompt: Where is it, expect: {contains: [depot]}}
          - {key: pay, prompt: How do I pay, expect: {contains: [card]}}
"""


def create(http, scenarios=("Hello",), agent="helper", name="Desk", **fields):
    listed = [{"prompt": each} if isinstance(each, str) else each for each in scenarios]
    given = {"criteria": PRESENT, "scenarios": listed} | fields
    return {"evaluation_id": call(http, "evaluations_create", agent=agent, name=name, **given)["evaluation"]["id"]}


def scenarios_of(http, suite):
    return call(http, "evaluations_get", **suite)["evaluation"]["scenarios"]


def keyed(http):
    http.headers["Authorization"] = f"Bearer {key_with(http)['token']}"
    return http


def all_pages(http, name, items, **arguments):
    pages, offset = [], 0
    while offset is not None:
        reply = call(http, name, **arguments, offset=offset, limit=1000)
        pages.append(items(reply))
        offset = reply["next_offset"]
    return pages


def test_a_suite_is_created_listed_and_merged_into(any_api):
    agent, _ = new_agent(any_api), new_agent(any_api, "Other")
    first = {"key": "where", "prompt": "Where?", "group": "orders", "notes": "Says where", "contains": "depot"}
    suite = create(any_api, [first, {"key": "pay", "prompt": "Pay?"}, {"prompt": "Live", "production_only": True}])
    sampling = call(any_api, "evaluations_create", agent="other", name="Sampled")["evaluation"]
    assert (sampling["kind"], sampling["latest_run"]) == ("sampling", None)
    assert [each["name"] for each in call(any_api, "evaluations_list")["evaluations"]] == ["Sampled", "Desk"]
    assert [each["name"] for each in call(any_api, "evaluations_list", agent=agent["id"])["evaluations"]] == ["Desk"]

    where = scenarios_of(any_api, suite)[0]
    assert (where["expectations"]["contains"], where["notes"]) == (["depot"], "Says where")
    path = f"/api/evaluations/{suite['evaluation_id']}/scenarios/{where['id']}"
    any_api.patch(path, json={"scenario": {"enabled": False}}).raise_for_status()
    batch = [{"prompt": "New", "group": "orders"}, {"key": "where", "prompt": "Where now?"}]
    merged = call(any_api, "scenarios_merge", **suite, scenarios=batch, key_prefix="batch2")
    assert merged == {"added": ["batch2_orders_1"], "updated": ["where"], "unchanged": [], "scenario_count": 3}
    again = call(any_api, "scenarios_merge", **suite, scenarios_text="Pay? | key: pay\nNew | group: orders")
    assert (again["unchanged"], again["added"]) == (["pay"], ["orders_1"])
    now = scenarios_of(any_api, suite)
    assert [each["key"] for each in now] == ["where", "pay", "batch2_orders_1", "orders_1"]
    assert (now[0]["id"], now[0]["enabled"], now[0]["notes"], now[0]["group"]) == (where["id"], False, None, None)
    assert call(any_api, "scenarios_merge", **suite, scenarios=now)["unchanged"] == [each["key"] for each in now]


def test_a_refused_call_names_its_cause_and_writes_nothing(api):
    new_agent(api)
    suite = create(api)
    before = api.get("/api/evaluations").json(), scenarios_of(api, suite)
    good = {"prompt": "Fine"}
    for cause, given in {
        "200": {"scenarios": [good, good | {"key": "k" * 201}]},
        "65,535": {"scenarios": [good, good | {"notes": "n" * 65_536}]},
        "2 MiB": {"scenarios": [{"prompt": "p" * 60_000}] * 36},
        "2,000": {"scenarios": [good] * 2001},
        "contain": {"scenarios": [good | {"contain": ["x"]}]},
        "prompt": {"scenarios": [good, {"prompt": " "}]},
        "not both": {"scenarios": [good], "scenarios_text": "Hi"},
        "cut short": {"scenarios": [{"prompt": "Half…[truncated: 20 more characters]"}]},
        "ine ": {"scenarios_text": "suite: s\nscenarios:\n  - prompt: [open"},
    }.items():
        for name, own in (("scenarios_merge", suite), ("evaluations_create", {"agent": "helper", "name": "New"})):
            code, message = refusal(api, name, **own, **given)
            assert (code, cause in message) == (None, True), message
    for cause, given in {
        "already has": {"name": "Desk"},
        "response_present": {"criteria": [{"type": "vibes"}]},
        "judge_model": {"judge_model": "m" * 201},
        "agent": {"agent": "nobody"},
    }.items():
        code, message = refusal(api, "evaluations_create", **{"agent": "helper", "name": "New"} | given)
        assert (code, cause in message) == (None, True), message
    assert (api.get("/api/evaluations").json(), scenarios_of(api, suite)) == before


def test_an_observed_agents_suite_needs_a_target(api):
    path, _ = publish(api, [result("a")])
    agent = api.get(path).json()["evaluation"]["agent"]
    suite, text = {"evaluation_id": path.rpartition("/")[2]}, {"scenarios_text": "Hello"}
    calls = [("scenarios_merge", suite | text), ("evaluations_create", {"agent": agent["slug"], "name": "N"} | text)]
    for name, arguments in [*calls, ("evaluations_run", suite)]:
        code, message = refusal(api, name, **arguments)
        assert (code, "target" in message) == (None, True), message
    assert (call(api, "evaluations_list")["total"], len(scenarios_of(api, suite))) == (1, 1)
    assert call(api, "evaluations_create", agent=agent["slug"], name="Sampled")["evaluation"]["kind"] == "sampling"

    api.put(f"/api/agents/{agent['id']}/target", json={"url": f"{api.server.url}/answer"}).raise_for_status()
    assert all(call(api, name, **arguments) for name, arguments in calls)


@pytest.mark.slow
def test_the_hosts_checker_switch_quota_and_adapter_decide(hosted):
    asked, denied, out_of_runs = [], set(), []
    http = hosted(
        auth=lambda request: None if "authorization" in request.headers else "ada",
        actor_resolver=lambda id: id,
        permission_checker=lambda *question: asked.append(question) or question[1] not in denied,
        quota_checker=lambda _, kind: "Out of runs" if out_of_runs and kind == "execution" else None,
        scenario_evaluation_adapter_resolver=lambda evaluation: lambda scenario, candidate: "Adapted",
    )
    path, _ = publish(keyed(http), [result("a")])
    slug = http.get(path).json()["evaluation"]["agent"]["slug"]
    suite = create(http, agent=slug)
    call(http, "evaluations_run", **suite)
    assert call(http, "evaluation_runs_get", **suite, wait_seconds=30)["run"]["results"][0]["answer"] == "Adapted"

    denied.add("replace_scenarios")
    assert refusal(http, "evaluations_create", agent=slug, name="Sampled").code == -32003
    assert (asked[-1][:2], asked[-1][2].name, asked[-1][2].id) == (("ada", "replace_scenarios"), "Sampled", None)
    assert refusal(http, "scenarios_merge", **suite, scenarios_text="More").code == -32003
    assert asked[-1][2].id == suite["evaluation_id"]
    assert refusal(http, "catalogs_import", document=CATALOG).code == -32003
    assert (call(http, "evaluations_list")["total"], call(http, "catalogs_list")["catalogs"]) == (2, [])

    denied.clear()
    out_of_runs.append(True)
    assert refusal(http, "evaluations_run", **suite) == (-32000, "Out of runs")
    assert call(http, "scenarios_merge", **suite, scenarios_text="More")["scenario_count"] == 2

    off = keyed(hosted(auth=LocalOnly(), execution_enabled=False))
    new_agent(off)
    call(off, "catalogs_import", document=CATALOG)
    assert refusal(off, "evaluations_run", **create(off)).code == -32000
    assert refusal(off, "catalog_set_run", catalog="desk", product="triage", set="smoke").code == -32000
    assert call(off, "evaluations_list")["total"] == 1


@pytest.mark.slow
def test_waiting_for_a_run_holds_no_thread(any_api, model):
    connect(any_api, model)
    new_agent(any_api)
    suite, release = create(any_api), threading.Event()
    model.script = lambda _: Reply("Done")
    call(any_api, "evaluations_run", **suite)
    assert call(any_api, "evaluation_runs_get", **suite, wait_seconds=50)["run"]["status"] == "complete"

    model.script = lambda _: release.wait(60) and Reply("Done")
    assert call(any_api, "evaluations_run", **suite)["run"]["status"] == "pending"
    with ThreadPoolExecutor(80) as pool:
        try:
            waits = [pool.submit(call, any_api, "evaluation_runs_get", **suite, wait_seconds=50) for _ in range(80)]
            assert call(any_api, "evaluation_runs_get", **suite, wait_seconds=2)["run"]["completed_at"] is None
            assert "has not ended" in refusal(any_api, "evaluation_runs_compare", **suite).message
            assert not any(each.done() for each in waits)
        finally:
            release.set()
        wait_for(lambda: all(each.done() for each in waits), 20)
    assert {each.result()["run"]["status"] for each in waits} == {"complete"}
    assert "no such run" in refusal(any_api, "evaluation_runs_get", **suite, run_id="x", wait_seconds=50).message


def test_pages_of_a_large_run_miss_nothing(api):
    failed = {"status": "failed", "fault": "missing_content", "prompt": "Why? " * 100, "answer": "No. " * 1000}
    keys = [f"case_{number}" for number in range(40)]
    path, _ = publish(api, [result("fine"), *(result(key, **failed) for key in keys)])
    suite = {"evaluation_id": path.rpartition("/")[2]}
    pages = all_pages(api, "evaluation_runs_get", lambda reply: reply["run"]["results"], **suite, failed_only=True)
    assert 1 < len(pages) < 8
    assert [each["scenario_key"] for page in pages for each in page] == keys
    assert {each["answer"][1000:] for page in pages for each in page} == {"…[truncated: 3000 more characters]"}
    pages = all_pages(api, "evaluations_get", lambda reply: reply["evaluation"]["scenarios"], **suite)
    assert [each["key"] for page in pages for each in page] == ["fine", *keys]
    run = call(api, "evaluation_runs_get", **suite, scenario_key="fine")["run"]
    assert (run["matching_results"], run["passed"], run["fix_items"][0]["count"]) == (1, 1, 40)
    assert run["fix_items"][0]["scenario_keys"][-1] == "[truncated: 20 more items]"


def test_a_trace_becomes_a_scenario_and_a_sampling_run_ends_in_the_call(api, model):
    connect(api, model)
    trace_id = run_agent(api, new_agent(api), "How do I pay?")["trace_id"]
    saved = call(api, "scenarios_save_trace", trace_id=trace_id[:8], key="pay", expectations={"contains": ["card"]})
    [scenario] = scenarios_of(api, {"evaluation_id": saved["evaluation"]["id"]})
    assert (scenario["prompt"], scenario["expectations"]["contains"]) == ("How do I pay?", ["card"])
    with api.server.client(key_with(api, "evals:write")["token"]) as narrow:
        assert refusal(narrow, "scenarios_save_trace", trace_id=trace_id).code == -32003

    run = call(api, "evaluations_run", **create(api, []))["run"]
    assert (run["status"], run["passed"]) == ("complete", 1)


def test_a_catalog_is_imported_and_one_of_its_sets_run(api, model):
    connect(api, model)
    new_agent(api), new_agent(api, "Other")
    assert call(api, "catalogs_import", document=CATALOG)["diffs"][0]["added"] == 2
    assert call(api, "catalogs_import", document=CATALOG.replace("card", "bank"))["diffs"][0]["changed"] == 1
    [catalog] = call(api, "catalogs_list")["catalogs"]
    assert (catalog["synced"], catalog["scenario_count"], catalog["products"][0]["agent"]["slug"]) == (
        True,
        2,
        "helper",
    )

    smoke = {"catalog": "desk", "product": "triage", "set": "smoke"}
    assert "Choose among smoke" in refusal(api, "catalog_set_run", **smoke | {"set": "fire"}).message
    assert refusal(api, "catalog_set_run", **smoke, keys=["gone"]).code is None
    assert call(api, "evaluations_list")["total"] == 0
    evaluation = call(api, "catalog_set_run", **smoke, agent="other", keys=["where"])["evaluation"]
    assert (evaluation["name"], evaluation["agent"]["name"]) == ("desk/triage/smoke", "Other")
    run = call(api, "evaluation_runs_get", evaluation_id=evaluation["id"], wait_seconds=30)["run"]
    assert [(each["scenario_key"], each["status"]) for each in run["results"]] == [("where", "passed")]
    assert run["selection"]["catalog"]["digest"] == catalog["digest"]
    assert "ine " in refusal(api, "catalogs_import", document="catalog: [open").message
