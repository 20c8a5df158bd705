import json
import threading
from xml.etree import ElementTree

import pytest
from sqlalchemy import Engine, event

from tests.support.agents import connect, new_agent
from tests.support.agents import run as run_agent
from tests.support.model_server import ANSWER, Reply
from tests.support.processes import wait_for
from tests.support.replays import finished
from tests.support.suites import new_suite, publish, read, result, run_suite

SUITE = """# Orders
Where is order 1042? | contains: Friday | key: where
How do I pay? | contains: card | key: pay | notes: Names the ways to pay
"""
MODELS = ["gpt-4o-mini", "gpt-4o"]


def answer(prompt):
    """The larger model knows how to pay, and the smaller once its instructions say."""
    knows = prompt.body["model"] == "gpt-4o" or "Take cards" in str(prompt.body)
    return Reply(f"{ANSWER.replace('1042', 'one')} {'Pay by card.' if knows else '<script>```'}")


@pytest.fixture
def desk(model):
    def make(http, text=SUITE, **fields):
        model.script = answer
        connect(http, model)
        agent = new_agent(http, **fields)
        return agent, new_suite(http, agent, text, compare_models=MODELS)

    return make


def change(http, agent, **fields):
    http.patch(f"/api/agents/{agent['id']}", json={"agent": fields}).raise_for_status()


def figures_on_card(http, agent):
    stats = read(http, f"/api/agents/{agent['id']}")["agent"]["stats"]
    assert stats == next(each for each in read(http, "/api/agents")["agents"] if each["id"] == agent["id"])["stats"]
    return [stats[f"eval_{name}"] for name in ("score", "samples_passed", "samples_evaluated", "runs", "not_counted")]


def test_a_run_goes_stale_and_the_next_shows_the_fix(any_api, desk):
    agent, suite = desk(any_api)
    first = run_suite(any_api, suite)
    assert first["per_model"] == {"gpt-4o-mini": {"passed": 1, "total": 2}, "gpt-4o": {"passed": 2, "total": 2}}
    assert (first["number"], first["delta"], first["verdict"]["winner"]) == (1, None, "gpt-4o")
    assert (first["agent_version"]["number"], first["version_state"]) == (1, "current")
    assert (first["costs"]["run"]["cost_basis"], first["rates"]["gpt-4o"]["source"]) == ("estimated", "catalog")
    assert {"latency", "_models", "_recommendations", "_verdict", "_selection", "_metadata"} < first["scores"].keys()
    assert any_api.get(f"{suite}/runs/latest/compare").json()["code"] == "no_base"
    change(any_api, agent, appearance={"hat": "cap"})
    assert figures_on_card(any_api, agent) == [0.75, 3, 4, 1, 0]

    change(any_api, agent, instructions="Take cards.")
    listed = read(any_api, "/api/evaluations")
    [row] = listed["evaluations"]
    assert (row["standing"], row["latest_run"]["version_state"]) == ("stale", "earlier")
    assert (listed["pooled"]["pass_rate"], listed["pooled"]["stale"]) == (None, 1)
    assert (listed["model_providers"], listed["judge_provider"]) == (["openai"], "openai")
    assert figures_on_card(any_api, agent) == [None, 0, 0, 0, 1]

    any_api.patch(suite, json={"evaluation": {"archived": True}}).raise_for_status()
    second = run_suite(any_api, suite)
    assert second["delta"] == {"against": 1, "against_id": first["id"], "passed": 1, "partial": False}
    assert read(any_api, "/api/evaluations")["pooled"]["pass_rate"] == 100
    compared = read(any_api, f"{suite}/runs/latest/compare")
    assert [(each["scenario_key"], each["label"]) for each in compared["fixed"]] == [("pay", "gpt-4o-mini")]
    assert len(read(any_api, f"{suite}/runs/{first['id']}/compare", base="latest")["regressed"]) == 1

    run_suite(any_api, suite, keys=["pay"])
    run_suite(any_api, suite, keys=["where"])
    runs = read(any_api, suite)["evaluation"]["runs"]
    assert [(run["number"], run["delta"] and run["delta"]["passed"]) for run in runs] == [
        (4, None),
        (3, None),
        (2, 1),
        (1, None),
    ]


def test_results_show_as_they_land_beside_the_headline_run(any_api, desk, model):
    _, suite = desk(any_api)
    first, go_on = run_suite(any_api, suite), threading.Event()
    model.script = lambda prompt: ("How do I pay" not in str(prompt.body) or go_on.wait(30)) and answer(prompt)
    any_api.post(f"{suite}/run").raise_for_status()
    try:
        wait_for(lambda: all(read(any_api, f"{suite}/runs/latest/matrix")["rows"][0]["cells"]))
        assert read(any_api, f"{suite}/runs/latest/matrix")["rows"][1]["cells"] == [None, None]
        [row] = read(any_api, "/api/evaluations")["evaluations"]
        assert (row["headline_run_id"], row["headline_run"]["passed"]) == (first["id"], 3)
        assert (row["latest_run"]["status"], row["latest_run"]["passed"]) == ("running", 2)
        assert read(any_api, f"{suite}/runs/latest/report", format="json")["metadata"]["stopped"]
        [landed, _] = read(any_api, f"{suite}/runs/latest")["run"]["results"]
        any_api.put(f"{suite}/runs/latest/results/{landed['id']}/overruling", json={"passed": False}).raise_for_status()
        assert read(any_api, suite)["evaluation"]["latest_run"]["passed"] == 1
    finally:
        go_on.set()
    wait_for(lambda: read(any_api, suite)["evaluation"]["latest_run"]["status"] == "complete")
    rows = read(any_api, f"{suite}/runs/latest/matrix")["rows"]
    assert [[cell["fault"] for cell in row["cells"]] for row in rows] == [
        ["low_quality", None],
        ["missing_content", None],
    ]


def test_a_run_keeps_its_scenarios_and_can_be_read_in_part(api, desk):
    _, suite = desk(api)
    path = f"{suite}/runs/{run_suite(api, suite)['id']}"
    api.put(f"{suite}/scenarios", json={"scenarios_text": "Reworded | key: pay"}).raise_for_status()
    matrix = read(api, f"{path}/matrix")
    assert [(row["prompt"], row["enabled"]) for row in matrix["rows"]] == [
        ("Where is order 1042?", None),
        ("How do I pay?", True),
    ]
    drilled = read(api, f"{path}/scenario", key="pay")
    assert (matrix["models"], drilled["scenario"]["notes"]) == (MODELS, "Names the ways to pay")
    assert [(each["label"], each["answer"][-5:]) for each in drilled["results"]] == [
        ("gpt-4o-mini", "t>```"),
        ("gpt-4o", "card."),
    ]
    assert api.get(f"{path}/scenario", params={"key": "none"}).status_code == 404
    assert [each["scenario_key"] for each in read(api, path, failed_only=True)["run"]["results"]] == ["pay"]
    assert len(read(api, path, limit=3)["run"]["results"]) == 3
    assert read(api, path, model="gpt-4o")["run"]["fix_items"] == []

    page = api.get(f"{path}/report", params={"theme": "dark"})
    policy = page.headers["content-security-policy"]
    assert ("frame-ancestors 'self'" in policy, "default-src 'none'" in policy, "script" in policy) == (
        True,
        True,
        False,
    )
    assert ("How do I pay?" in page.text, "<script" in page.text) == (True, False)
    documents = {form: api.get(f"{path}/report", params={"format": form}) for form in ("json", "markdown", "junit")}
    assert documents["markdown"].headers["content-disposition"] == 'attachment; filename="desk-run-1.md"'
    assert documents["json"].json()["results"][0]["answer"].startswith("Order one")
    assert len(ElementTree.fromstring(documents["junit"].text).findall(".//testcase")) == 4


def test_fix_items_name_the_server_and_make_a_brief(api, desk):
    wanted = "\n".join(f"Open page {n} | tools: browser_navigate | key: page{n} | notes: Opens it" for n in range(8))
    agent, suite = desk(api, wanted)
    run = run_suite(api, suite)
    [item] = run["fix_items"]
    assert item["server"] == {"key": "playwright", "name": "Playwright", "status": "available"}
    assert [(tool["name"], tool["server"]) for tool in item["tools"]] == [("browser_navigate", "Playwright")]
    assert (item["action"]["label"], item["action"]["path"]) == (
        "Enable Playwright for Helper",
        "/mcp-services?server=playwright",
    )

    path = f"{suite}/runs/{run['id']}/fix_prompt"
    brief = read(api, path, item=0, model="gpt-4o-mini")["markdown"]
    first = run["results"][0]
    for part in (
        agent["id"],
        f"{api.server.url}/evaluations/{run['evaluation_id']}?run={run['id']}",
        item["recommendation"],
        "available but not enabled",
        "Open page 5",
        "Opens it",
        first["id"],
        first["diagnosis"]["summary"],
        f"````text\n{first['answer']}\n````",
        "`page6`, `page7`",
        f'`evaluations_run` with `{{"evaluation_id": "{run["evaluation_id"]}", "keys": ["page0", ',
        '"models": ["gpt-4o-mini"]',
        "evaluation_runs_get",
        "evaluation_runs_compare",
        f"POST {api.server.url}{suite}/run",
    ):
        assert part in brief
    assert ("Open page 6" in brief, "`gpt-4o`" in brief) == (False, False)
    assert api.get(path, params={"item": 1}).status_code == 404

    change(api, agent, mcp_servers=["playwright"])
    assert read(api, f"{suite}/runs/latest")["run"]["fix_items"][0]["server"]["status"] == "enabled"


def test_a_person_overrules_the_judge(any_api):
    graded = {"scores": {"task_completion": 0.9}}
    suite, path = publish(
        any_api,
        [
            result("right", **graded),
            result("harsh", status="failed", fault="low_quality", scores={"task_completion": 0.2}),
            result("lenient", **graded),
            result("by_rule", status="failed", fault="missing_content", **graded),
            result("broken", status="errored", fault="run_error"),
        ],
    )
    ids = {each["scenario_key"]: each["id"] for each in read(any_api, path)["run"]["results"]}

    def overrule(key, passed, **fields):
        return any_api.put(f"{path}/results/{ids[key]}/overruling", json={"passed": passed, **fields})

    assert overrule("broken", True).status_code == 422
    for key in ("right", "harsh", "by_rule"):
        assert overrule(key, True).json()["result"]["status"] == "passed"
    failed = overrule("lenient", False, comment=f"It made up {any_api.key}").json()["result"]
    assert (failed["fault"], failed["overruling"]["comment"]) == ("low_quality", "It made up [REDACTED]")
    evaluation = read(any_api, suite)["evaluation"]
    assert (evaluation["agreement"], evaluation["latest_run"]["passed"]) == ({"reviewed": 3, "agreed": 1}, 3)
    cells = [row["cells"][0] for row in read(any_api, f"{path}/matrix")["rows"]]
    assert [cell["overruled"] for cell in cells] == [False, True, True, True, False]

    assert overrule("harsh", None).json()["result"]["fault"] == "low_quality"
    assert read(any_api, "/api/evaluations")["pooled"]["passed"] == 2


def test_no_count_of_queries_grows_with_the_rows(hosted):
    http, statements = hosted(auth=lambda _: "someone"), []

    def note(connection, _cursor, statement, *_):
        if threading.current_thread().name.startswith("AnyIO"):
            statements.append(statement)

    def counts(size):
        for number in range(size):
            for _ in range(size):
                results = [result(f"s{n}", status="failed", fault="low_quality") for n in range(size)]
                suite, run = publish(http, results, agent=f"Agent {size}.{number}")
        agent = new_agent(http, name=f"Own {size}")
        groups = [{"key": f"set{number}", "scenarios": ["Hi"]} for number in range(size)]
        document = json.dumps({"suite": f"desk{size}", "agent": agent["name"], "groups": groups})
        [imported] = http.post("/api/scenario_catalogs", json={"document": document}).json()["catalogs"]
        catalog, rules = f"/api/scenario_catalogs/{imported['id']}", "/api/live_scoring/rules"
        for each in imported["products"][0]["sets"]:
            started = http.post(f"{catalog}/sets/{each['id']}/run").raise_for_status().json()["run"]
            finished(http, "/api/evaluations/{evaluation_id}/runs/{id}".format(**started))
            http.post(rules, json={"rule": {"agent_id": agent["id"], "name": each["key"]}}).raise_for_status()
        found = []
        for path in ("/api/evaluations", suite, run, f"{run}/matrix", f"{run}/compare", catalog, rules):
            statements.clear()
            read(http, path)
            found.append(len(statements))
        return found

    event.listen(Engine, "before_cursor_execute", note)
    try:
        assert all(few := counts(2))
        assert counts(4) == few
    finally:
        event.remove(Engine, "before_cursor_execute", note)


def test_each_kind_of_fix_links_to_its_page(api):
    def failed(key, fault, judge=None, **fields):
        diagnosis = {"fault": fault, "summary": "Wrong.", "recommendation": "Mend it.", "judge": judge}
        return result(key, status="failed", fault=fault, diagnosis=diagnosis, answer="a" * 700, **fields)

    suite, path = publish(
        api,
        [
            failed("silent", "run_error"),
            failed("broke", "tool_error", tool_calls=[{"name": "find & get", "error": True}]),
            failed("cannot", "missing_capability", {"suggested_tool": {"name": "refund"}}),
            failed("curt", "low_quality", {"instruction_change": "Greet the customer."}),
        ],
    )
    agent = f"/agents/{read(api, suite)['evaluation']['agent_id']}"
    assert [(item["fault"], item["action"]["path"]) for item in read(api, path)["run"]["fix_items"]] == [
        ("run_error", f"{agent}?tab=target"),
        ("tool_error", "/tools?tool=find+%26+get"),
        ("missing_capability", "/tools"),
        ("low_quality", f"{agent}?tab=instructions"),
        (None, f"{agent}?tab=instructions"),
    ]
    brief = read(api, f"{path}/fix_prompt", item=4)["markdown"]
    assert ("Greet the customer." in brief, f"\n{'a' * 600}\n" in brief, "runs elsewhere" in brief) == (True,) * 3


def test_a_sampling_run_has_a_brief_too(api, desk):
    agent, _ = desk(api)
    run_agent(api, agent, "How do I pay?")
    criteria = [{"type": "contains", "config": {"pattern": "card"}}]
    made = api.post(
        "/api/evaluations", json={"evaluation": {"agent_id": agent["id"], "name": "S", "criteria": criteria}}
    )
    assert (made.json()["run"]["status"], made.json()["evaluation"]["standing"]) == ("complete", "current")
    brief = read(api, f"/api/evaluations/{made.json()['evaluation']['id']}/runs/latest/fix_prompt", item=0)["markdown"]
    assert ("How do I pay?" in brief, '"keys"' in brief) == (True, False)
