import json
import re
import threading
import time
from pathlib import Path

import pytest

from tests.support.agents import answer, calling, connect, new_agent, run, settled
from tests.support.generations import GOOD, JUDGE, POLITE, grading, observed, send, spans
from tests.support.model_server import Reply
from tests.support.processes import wait_for

RULES = "/api/live_scoring/rules"
LONG_ENOUGH = {"key": "long_enough", "type": "min_length"}


def post_rule(http, agent, **fields):
    usual = {"agent_id": agent["id"], "name": "Quality", "sample_rate": 1, "quiet_seconds": 0}
    return http.post(RULES, json={"rule": usual | {"criteria": [LONG_ENOUGH]} | fields})


def new_rule(http, agent, **fields):
    reply = post_rule(http, agent, **fields)
    assert reply.status_code == 201, reply.text
    return reply.json()["rule"]


def change(http, rule, **fields):
    return http.patch(f"{RULES}/{rule['id']}", json={"rule": fields}).raise_for_status().json()["rule"]


def current(http):
    return http.get(RULES).json()["rules"][0]


def scored(http, rule, count):
    def figures():
        found = http.get(f"{RULES}/{rule['id']}/scores").raise_for_status().json()
        return found["overall"]["scored"] + found["overall"]["unscored"] >= count and found

    return wait_for(figures)


def scores_on(http, trace_id):
    return [(s["name"], s["value"]) for s in http.get(f"/api/traces/{trace_id}").json()["trace"]["scores"]]


def test_a_live_trace_is_scored_once_and_only_after_it_has_ended(any_api):
    http, short, (root, call) = any_api, spans("Renewed it"), spans()
    before = send(http, spans())
    rule = new_rule(http, observed(http))
    send(http, short, [call], spans(source="evaluation"), spans(agent="Other"), spans(None))
    scored(http, rule, 1)
    assert scores_on(http, call["traceId"]) == []

    send(http, [root], [short[1] | {"spanId": "c" * 16, "attributes": []}])
    figures = scored(http, rule, 2)

    assert (scores_on(http, short[0]["traceId"]), scores_on(http, before)) == ([("long_enough", 0.25)], [])
    criterion = figures["criteria"]["long_enough"]
    assert (criterion["score"], criterion["scored"], criterion["passed"], figures["skipped"]) == (0.625, 2, 1, 1)
    assert any(criterion["series"][-2:])
    assert not any(criterion["series"][:-2])
    assert [(low["trace_id"], low["output_preview"]) for low in figures["lowest"]] == [
        (short[0]["traceId"], "Renewed it")
    ]
    http.delete(f"/api/traces/{short[0]['traceId']}").raise_for_status()
    assert scored(http, rule, 2)["lowest"] == []
    http.delete(f"{RULES}/{rule['id']}").raise_for_status()
    assert scores_on(http, root["traceId"]) == [("long_enough", 1)]


def test_the_cap_holds_while_calls_are_under_way(api, model):
    connect(api, model)
    # Each call is held at about $0.0021, and costs $0.001.
    api.put("/api/prices", json={"model": JUDGE, "input": 0.1, "output": 1}).raise_for_status()
    go_on = threading.Event()
    model.script = lambda prompt: Reply(grading(prompt).text, input_tokens=0, output_tokens=1000, pause=go_on)
    send(api, *(spans("Go away.") for _ in range(8)))
    terms = {"criteria": [LONG_ENOUGH, POLITE], "judge_model": JUDGE, "daily_cap": 0.005, "look_back_hours": 1}
    rule = new_rule(api, observed(api), **terms)

    wait_for(lambda: len(model.prompts) == 2)
    assert 0.004 < current(api)["today"]["held"] <= 0.005
    go_on.set()
    figures = scored(api, rule, 8)

    assert current(api)["today"] == {"spent": 0.003, "held": 0, "calls": 3, "refused": 5, "capped": True}
    assert len(model.prompts) == 3
    assert [(each["scored"], each["unscored"]) for each in figures["criteria"].values()] == [(8, 0), (3, 5)]
    assert {low["reason"] for low in figures["lowest"]} == {"It is rude.", None}
    assert not change(api, rule, daily_cap=1)["today"]["capped"]


def test_a_failed_run_scores_nothing_by_rules_and_is_not_judged(api, model):
    connect(api, model)
    failed = send(api, spans(failed=True))
    rule = new_rule(api, observed(api), criteria=[LONG_ENOUGH, POLITE], judge_model=JUDGE, look_back_hours=1)

    [lowest] = scored(api, rule, 1)["lowest"]

    assert (scores_on(api, failed), model.prompts) == ([("long_enough", 0)], [])
    assert "The desk is down" in lowest["error"]
    assert api.get(f"{RULES}/{rule['id']}/scores", params={"answered": True}).json()["lowest"] == []


def test_a_failing_judge_costs_nothing_and_passes_nothing(api, model):
    connect(api, model)
    model.key = "another"
    trace_id = send(api, spans())
    rule = new_rule(api, observed(api), criteria=[POLITE], judge_model=JUDGE, look_back_hours=1)

    overall = scored(api, rule, 1)["overall"]

    assert (overall["passed"], overall["unscored"], scores_on(api, trace_id)) == (0, 1, [("polite", None)])
    assert current(api)["today"]["spent"] == 0
    assert "The judge failed" in current(api)["problem"]
    assert "sk-made-up" not in current(api)["problem"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"criteria": [{"type": "trace_latency"}]}, "sampling evaluation"),
        ({"criteria": [{"type": "min_length", "key": "feedback"}]}, "thumb"),
        ({"criteria": [{"type": "contains"}]}, "needs a pattern"),
        ({"criteria": [POLITE], "judge_model": "stand-in-large"}, "no price"),
        ({"criteria": [POLITE], "judge_model": "anthropic/claude-haiku-4-5"}, "ANTHROPIC_API_KEY"),
        ({"sample_rate": 10}, "sample_rate"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(api, model, fields, cause):
    connect(api, model)

    reply = post_rule(api, new_agent(api), **fields)

    assert (reply.status_code, api.get(RULES).json()["rules"]) == (422, [])
    assert cause in reply.json()["error"]


def test_the_manuals_rule_samples_about_its_share(api, model):
    connect(api, model)
    model.script = grading
    manual = (Path(__file__).parents[2] / "docs/live-scoring.md").read_text()
    given = json.loads(re.search(r"-d '(.+?)'", manual, re.DOTALL)[1])["rule"]
    send(api, *(spans() for _ in range(400)))

    new_rule(api, observed(api), **given | {"agent_id": observed(api)["id"], "quiet_seconds": 600})

    assert 10 < wait_for(lambda: current(api)["waiting"]) < 80
    assert change(api, current(api), paused=True)["waiting"] == 0


@pytest.mark.slow
def test_a_paused_run_is_scored_when_it_ends_and_a_paused_rule_scores_nothing(api, model):
    connect(api, model)
    model.script = calling(("ask_user", {"question": "Which book?"}))
    agent = new_agent(api, provider="openai", tools=["ask"])
    rule = new_rule(api, agent)
    waiting = run(api, agent)
    time.sleep(2.5)
    assert scores_on(api, waiting["trace_id"]) == []

    answer(api, waiting["input_requests"][0], GOOD)
    settled(api, waiting)
    scored(api, rule, 1)
    change(api, rule, paused=True)
    model.script = lambda _: Reply(GOOD)
    unscored = run(api, agent)
    time.sleep(2.5)

    assert (scores_on(api, waiting["trace_id"]), scores_on(api, unscored["trace_id"])) == ([("long_enough", 1)], [])


@pytest.mark.slow
def test_a_late_span_puts_the_scoring_off(api):
    send(api, spans())
    rule, (root, call) = new_rule(api, observed(api), quiet_seconds=4), spans()
    send(api, [root])
    time.sleep(2)
    send(api, [root | {"spanId": "c" * 16, "parentSpanId": root["spanId"], "attributes": []}])
    time.sleep(3)
    send(api, [call])

    scored(api, rule, 1)

    assert scores_on(api, root["traceId"]) == [("long_enough", 1)]


@pytest.mark.slow
def test_two_servers_and_a_kill_score_each_trace_once(serve, model, tmp_path):
    flags, env = ("--data-dir", str(tmp_path / "data")), model.environment | {"PILOTHOUSE_JOB_LEASE": "2"}
    go_on = threading.Event()
    model.script = lambda prompt: Reply(grading(prompt).text, pause=go_on)
    first = serve(*flags, env=env)
    http = first.client()
    send(http, spans())
    rule = new_rule(http, observed(http), criteria=[POLITE], judge_model=JUDGE)
    traces = [spans(ago=0) for _ in range(30)]
    send(http, *traces[:20])
    wait_for(lambda: len(model.prompts) == 8)
    send(http, *traces[20:])
    first.kill()
    go_on.set()

    second, third = (serve(*flags, env=env).client() for _ in range(2))
    figures = scored(second, rule, 30)

    assert [scores_on(third, each[0]["traceId"]) for each in traces] == [[("polite", 0.9)]] * 30
    assert (figures["overall"]["scored"], len(model.prompts)) == (30, 38)
    assert current(third)["today"]["held"] > 0
