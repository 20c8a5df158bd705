import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from pilothouse import LocalOnly
from pilothouse.core.errors import Overloaded
from tests.support.agents import connect, new_agent
from tests.support.suites import new_suite, read, result, run_suite

PATH = "/api/evaluation_reports"
JSON = {"Content-Type": "application/json"}


def envelope(results=None, report=None, **fields):
    results = [result("one")] if results is None else results
    report = {"models": {each["label"]: {} for each in results}, "results": results} | (report or {})
    return {
        "version": 1,
        "run_id": "r/1",
        "source": "shop",
        "agent_name": "Desk",
        "suite": "Smoke",
        "report": report,
    } | fields


def nested(depth):
    return {"in": nested(depth - 1)} if depth else 1


def test_a_report_becomes_a_run_and_reads_back(any_api):
    usage = {"calls": 1, "cost": 0.25}
    results = [
        result("one", prompt="Where?", answer=f"a\x00b {any_api.key}", metadata={"trace_id": "ab" * 16}, error=None),
        result("one", "gpt-4o", "failed", fault="low_quality", diagnosis={"summary": "Weak"}, judge_usage=usage),
    ]
    as_sent = {
        "verdict": {"winner": "gpt-4o", "rationale": "Kinder", "judge": "gpt-5"},
        "judge": "gpt-5",
        "release": {"digest": "0123456789ab", "revision": "f00"},
    }
    more = {"metadata": {"role": "member", "scope": "eu"}, "judge_usage": {"calls": 3, "cost": 1.0}}
    lies = {"models": {"gpt-4o-mini": {"passed": 9}, "gpt-4o": {"pass_rate": 100}}}
    reply = any_api.post(PATH, json=envelope(results, as_sent | more | lies))
    receipt = reply.json()
    assert (reply.status_code, receipt["status"], receipt["duplicate"]) == (201, "complete", False)
    assert receipt["url"] == f"{any_api.server.url}/evaluations/{receipt['evaluation_id']}?run={receipt['id']}"
    evaluation = read(any_api, f"/api/evaluations/{receipt['evaluation_id']}")["evaluation"]
    assert (evaluation["name"], evaluation["standing"]) == ("Smoke (eu, member)", "current")
    assert (evaluation["agent"]["name"], evaluation["agent"]["status"]) == ("Desk", "observed")
    back = read(any_api, f"{PATH}/r%2F1")
    report = back.pop("report")
    assert back | {"report": None} == envelope() | {"report": None}
    assert {name: report[name] for name in as_sent} == as_sent
    assert [(model["passed"], model["pass_rate"]) for model in report["models"].values()] == [(1, 100), (0, 0)]
    assert (report["judge_usage"]["calls"], report["judge_usage"]["cost"]) == (3, 1.0)
    assert (report["results"][0]["answer"], report["results"][0]["trace_id"]) == ("a\ufffdb [REDACTED]", "ab" * 16)


def test_a_retry_is_stored_once_and_other_content_conflicts(any_api):
    sent = envelope()
    bodies = [json.dumps(sent, indent=number, sort_keys=bool(number % 2)) for number in range(4)]
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda body: any_api.post(PATH, content=body, headers=JSON), bodies))
    assert sorted((reply.status_code, reply.json()["duplicate"]) for reply in replies) == [(200, True)] * 3 + [
        (201, False)
    ]
    assert len({reply.json()["id"] for reply in replies}) == 1
    assert any_api.post(PATH, json=envelope([result("two")])).status_code == 409


def test_scenarios_are_added_or_updated_and_an_archived_evaluation_comes_back(api):
    described = {"scenarios": [{"key": "one", "prompt": "Old", "expectations": {"tools": ["find"]}}]}
    first = api.post(PATH, json=envelope([result("one"), result("two", prompt="Two")], described)).json()
    path = f"/api/evaluations/{first['evaluation_id']}"
    api.patch(path, json={"evaluation": {"archived": True}}).raise_for_status()
    api.post(PATH, json=envelope([result("one", prompt="New"), result("three")], run_id="2")).raise_for_status()
    scenarios = read(api, f"{path}/scenarios")["scenarios"]
    assert [each["prompt"] for each in scenarios] == ["New", "Two", "three"]
    assert scenarios[0]["expectations"]["tools"] == ["find"]
    assert read(api, path)["evaluation"]["standing"] == "unrecorded"


def test_an_invalid_report_names_its_fault_and_stores_nothing(api):
    other = result("one") | {"label": "other"}
    for sent, cause in [
        (envelope(version=2), "version"),
        (envelope(run_id="x" * 201), "run_id"),
        (envelope(source="a\nb"), "source"),
        (envelope(suite="a\x00"), "suite"),
        (envelope(agent_name="x"), "agent_name"),
        (envelope([]), "report.results"),
        (envelope([result(str(number)) for number in range(1001)]), "at most 1000"),
        (envelope([result("one", str(number)) for number in range(51)]), "at most 50"),
        (envelope([{"label": "a"}]), "scenario_key"),
        (envelope([result("one")] * 2), "2 results"),
        (envelope([other], {"models": {"a": {}}}), "not in models"),
        (envelope([result("one"), other]), "one label"),
        (envelope(report={"models": {"gpt-4o-mini": {"model": "else"}}}), "another provider or model"),
        (envelope([result("one", score=1.2)]), "score"),
        (envelope([result("one", scores={"a": -1})]), "scores.a"),
        (envelope([result("one", cost=-1)]), "cost"),
        (envelope([result("one", judge_usage={"cost": -1})]), "from 0 to"),
        (envelope([result("one", usage=[{"input_tokens": 10**400}])]), "from 0 to"),
        (envelope([result("one", usage=[{"input_tokens": 1, "cached_tokens": 2}])]), "the cached ones"),
        (envelope([result("one", fault="sloppy")]), "fault"),
        (envelope([result("one", status="fine")]), "status"),
        (envelope([result("one", metadata={"judge_trace_ids": ["a"] * 101})]), "judge_trace_ids"),
        (envelope(report={"verdict": {"winner": "nobody"}}), "winner"),
        (envelope(report={"metadata": nested(19)}), "20 deep"),
        (envelope(report={"criteria": [{"type": "contains"}]}), "pattern"),
        ([], "object"),
    ]:
        reply = api.post(PATH, json=sent)
        assert (reply.status_code, cause in reply.json()["error"]) == (422, True), (cause, reply.text)
    assert read(api, "/api/agents")["agents"] == []
    assert api.post(PATH, json=envelope(report={"metadata": nested(18)})).status_code == 201


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        ({"content": "{", "headers": JSON}, 400),
        ({"content": '{"a": NaN}', "headers": JSON}, 400),
        ({"content": "[" * 100_000, "headers": JSON}, 422),
        ({"content": json.dumps(envelope())}, 415),
        ({"json": envelope(padding="x" * 2**21)}, 413),
        ({"json": envelope(), "headers": {"Authorization": "Bearer ph_wrong"}}, 401),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_a_request_that_cannot_be_read(api, sent, status):
    assert api.post(PATH, **sent).status_code == status


def test_a_name_that_belongs_to_something_else(api):
    api.post(PATH, json=envelope(report={"metadata": {"scope": "eu"}})).raise_for_status()
    [agent] = read(api, "/api/agents")["agents"]
    new_suite(api, agent, name="Mine")
    for suite in ("Mine", "Smoke (eu)"):
        reply = api.post(PATH, json=envelope(run_id="2", suite=suite))
        assert (reply.status_code, reply.json()["code"]) == (422, "name_taken")


def test_new_reports_are_limited_and_retries_are_not(api):
    replies = [api.post(PATH, json=envelope(run_id=str(number))) for number in (*range(31), 0)]
    assert [reply.status_code for reply in replies] == [201] * 30 + [429, 200]
    assert 0 < int(replies[30].headers["retry-after"]) <= 61


def test_each_cap_is_a_403(hosted, monkeypatch):
    http = hosted(auth=LocalOnly())
    monkeypatch.setattr("pilothouse.agents.observed.MOST_OBSERVED_AGENTS", 1)
    monkeypatch.setattr("pilothouse.evaluations.editing.MOST_EVALUATIONS", 1)
    monkeypatch.setattr("pilothouse.evaluations.scenarios.MOST_SCENARIOS", 1)
    assert http.post(PATH, json=envelope()).status_code == 201
    for changed in ({"agent_name": "Other"}, {"suite": "Other"}, {"results": [result("two")]}):
        assert http.post(PATH, json=envelope(run_id="2", **changed)).status_code == 403, changed


def test_the_ingest_key_the_quota_and_a_busy_console(hosted):
    answers, used = [True, "No more today", Overloaded("Busy")], []

    def check(tenant, kind):
        if isinstance(answer := answers.pop(0), Exception):
            raise answer
        return answer

    key = "made-up-ingest-key-0123456789"
    http = hosted(
        auth=LocalOnly(), ingest_api_key=key, quota_checker=check, usage_recorder=lambda *use: used.append(use)
    )
    assert http.post(PATH, json=envelope()).status_code == 401
    replies = [http.post(PATH, json=envelope(run_id=id), headers={"Authorization": f"Bearer {key}"}) for id in "1123"]
    assert [reply.status_code for reply in replies] == [201, 200, 429, 503]
    assert (replies[3].headers["retry-after"], used) == ("5", [("default", "evaluation_report", 1)])


def test_a_console_for_traces_only_answers_501(hosted):
    assert hosted(auth=LocalOnly(), traces_only=True).post(PATH, json=envelope()).status_code == 501


def test_only_a_complete_run_has_an_envelope(api, model):
    connect(api, model)
    suite = new_suite(api, new_agent(api), "One?\nTwo?")
    capped = run_suite(api, suite, max_cost=1e-9, concurrency=1)
    assert [api.get(f"{PATH}/{id}").status_code for id in (capped["id"], "unknown")] == [422, 404]
    own = read(api, f"{PATH}/{(run := run_suite(api, suite))['id']}")
    assert own["run_id"].startswith(f"dashboard-run-{run['id']}-")
    assert read(api, f"{PATH}/{own['run_id']}") == own
    assert api.post(PATH, json=own).status_code == 201
