import json

import pytest

from tests.support.agents import connect, new_agent, run
from tests.support.generations import GOOD, JUDGE, POLITE, grading, observed, send, spans
from tests.support.model_server import Reply


def sample(http, agent, name="Recent", **fields):
    reply = http.post("/api/evaluations", json={"evaluation": {"agent_id": agent["id"], "name": name, **fields}})
    assert reply.status_code == 201, reply.text
    return read(http, reply.json()["run"])


def read(http, run):
    return http.get(f"/api/evaluations/{run['evaluation_id']}/runs/{run['id']}").raise_for_status().json()["run"]


def test_the_newest_live_generations_are_held_to_every_criterion(any_api):
    slow = spans(ms=10_000, ago=20)
    unfit = [spans("No.", source="evaluation"), spans("No.", agent="Other"), spans("No.")[1:], spans(None)]
    send(any_api, spans("Too old.", ago=60), slow, spans(), *unfit)

    done = sample(any_api, observed(any_api), sample_size=2)

    assert (done["status"], done["passed"], done["landed_results"]) == ("complete", 1, 2)
    assert done["scores"]["latency"] == {"score": 0.75, "min": 0.5, "max": 1, "passed": 1, "total": 2}
    failed = done["results"][1]
    assert (failed["trace_id"], failed["score"], failed["fault"]) == (slow[0]["traceId"], 0.875, "low_quality")
    assert (failed["prompt"], failed["answer"], failed["cost_source"]) == ("Renew Middlemarch.", GOOD, "estimated")
    assert [item["fault"] for item in done["fix_items"]] == ["low_quality"]


def test_models_are_compared_by_their_recorded_names_beside_the_agents_telemetry(api):
    dated = "gpt-4o-mini-2024-07-18"
    send(api, spans(model=dated, ms=1000), spans("No.", model="big", ms=3000, ago=9), spans(None, failed=True, ago=30))
    agent = observed(api)
    criteria = [
        {"type": "min_length"},
        {"type": "trace_error_rate", "config": {"max_error_rate": 10}},
        {"type": "trace_latency"},
    ]

    scores = sample(api, agent, compare_models=f"big,{dated},gone", criteria=criteria)["scores"]
    nothing = sample(api, agent, "None", compare_models=["gone"])

    assert api.get(f"/api/agents/{agent['id']}/recorded_models").json() == {"models": [dated, "big", "gpt-4o-mini"]}
    assert {model: each["passed"] for model, each in scores["min_length"].items()} == {"big": 0, dated: 1}
    assert (scores["_missing_models"], scores["_verdict"]["winner"]) == (["gone"], dated)
    assert (scores["trace_error_rate"]["score"], scores["trace_latency"]["observed"]) == (0.3, 1633.33)
    assert nothing["status"] == "failed"
    assert f"no recorded generations of gone. Its calls were recorded under {dated}" in nothing["error_message"]


def test_an_agent_with_nothing_to_sample_fails_and_says_so(api):
    done = sample(api, new_agent(api))

    assert (done["status"], done["error_code"]) == ("failed", "nothing_to_sample")
    assert "Helper has no recorded generations to sample" in done["error_message"]


def test_a_judge_writes_its_criteria_once_and_each_call_is_a_priced_trace(api, model):
    connect(api, model)
    model.script = lambda _: Reply(GOOD)
    agent = new_agent(api, provider="openai", model="gpt-4o-mini", instructions="Be kind to members.")
    run(api, agent, "Renew Middlemarch.")
    written = {"criteria": [{"key": key, "prompt": f"Is it {key}?"} for key in ("kind", "short", "right")]}
    model.script = lambda prompt: Reply(json.dumps(written)) if "3 to 6" in str(prompt.body) else grading(prompt)

    first = sample(api, agent, judge_kind="judge_defined", judge_model=JUDGE)
    second = api.post(f"/api/evaluations/{first['evaluation_id']}/run", json={}).json()["run"]

    (asked,) = [str(prompt.body) for prompt in model.prompts if "3 to 6" in str(prompt.body)]
    assert "Be kind to members." in asked
    assert GOOD in asked
    assert first["results"][0]["scores"] == {"kind": 0.9, "short": 0.9, "right": 0.9}
    assert (second["status"], second["terms"]["criteria"]) == ("complete", first["terms"]["criteria"])
    calls = api.get("/api/traces", params={"source": "judge", "attr.eval.run_id": first["id"]}).json()["traces"]
    assert len(calls) == 4
    assert first["costs"]["run"]["judge_cost"] == pytest.approx(sum(call["cost"] for call in calls)) != 0
    assert [each["name"] for each in api.get("/api/agents").json()["agents"]] == ["Helper"]


def test_a_failing_judge_passes_nothing_and_the_cap_stops_a_working_one(api, model):
    send(api, *(spans() for _ in range(3)))
    agent, terms = observed(api), {"judge_kind": "llm", "judge_model": JUDGE, "criteria": [POLITE]}
    refused = api.post("/api/evaluations", json={"evaluation": {"agent_id": agent["id"], "name": "N", **terms}})
    connect(api, model)
    model.key = "another"
    failing = sample(api, agent, **terms)
    model.key, model.script = None, grading
    capped = sample(api, agent, "Capped", max_cost=0.00001, **terms)

    assert (refused.status_code, "OpenAI has no key" in refused.text) == (422, True)
    assert {result["status"] for result in failing["results"]} == {"unscored"}
    assert failing["scores"]["polite"]["skipped"]
    assert "sk-made-up" not in json.dumps(failing)
    assert (capped["status"], capped["error_code"], capped["landed_results"]) == ("failed", "cost_limit", 1)
