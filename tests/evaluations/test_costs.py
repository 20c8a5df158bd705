import secrets
from dataclasses import replace

import pytest

from tests.support.agents import calling, connect, new_agent
from tests.support.model_server import Reply
from tests.support.processes import wait_for
from tests.support.replays import replay
from tests.support.sample_trace import sample_trace
from tests.support.spans import Trace, send
from tests.support.suites import new_suite, publish, read, result, run_suite

TOKENS = {"input_tokens": 1000, "output_tokens": 100}


def set_price(http, model, input, output, **more):
    http.put("/api/prices", json={"model": model, "input": input, "output": output, **more}).raise_for_status()


def send_trace(http):
    """Its id, and the trace."""
    id = secrets.token_hex(16)
    sent = sample_trace(id, **{"llm.model": "traced-model"})
    sent["traces"][0]["spans"][1]["tokens"] = {"input": 300, "output": 50, "thinking": 20}
    http.post("/api/traces", json=sent).raise_for_status()
    return id, read(http, f"/api/traces/{id}")["trace"]


def test_each_result_is_priced_down_the_chain(any_api):
    set_price(any_api, "gpt-4o-mini", 1, 10)
    trace_id, trace = send_trace(any_api)
    suite, path = publish(
        any_api,
        [
            result("reported", cost=0.5, **TOKENS),
            result("stored", cost=0.25, cost_source="estimated", **TOKENS),
            result("tokens", **TOKENS),
            result("trace", metadata={"trace_id": trace_id}, answer="Short"),
            result("text", prompt="p" * 40, answer="a" * 80),
            result("errored", status="errored", fault="run_error", input_tokens=0, output_tokens=0),
            result("tokens", "llama-of-our-own", **TOKENS),
            result("tokens", "unheard-of", **TOKENS),
        ],
    )
    run = read(any_api, path)["run"]
    priced = {(each["scenario_key"], each["model"]): each for each in run["results"]}
    from_trace = (trace["tokens"]["input"] + 10 * trace["tokens"]["output"]) / 1e6
    assert {key: (each["cost"], each["cost_source"], each["reported_cost"]) for key, each in priced.items()} == {
        ("reported", "gpt-4o-mini"): (0.5, "reported", 0.5),
        ("stored", "gpt-4o-mini"): (0.25, "estimated", None),
        ("tokens", "gpt-4o-mini"): (0.002, "estimated", None),
        ("trace", "gpt-4o-mini"): (from_trace, "estimated", None),
        ("text", "gpt-4o-mini"): (0.00021, "estimated", None),
        ("errored", "gpt-4o-mini"): (0, "no_usage", None),
        ("tokens", "llama-of-our-own"): (0.00026, "estimated", None),
        ("tokens", "unheard-of"): (None, "unpriced", None),
    }
    assert priced["tokens", "gpt-4o-mini"]["cost_rate"] == {"input": 1, "output": 10, "source": "custom"}
    assert run["rates"]["llama-of-our-own"]["source"] == "fallback"
    whole = pytest.approx(0.75247 + from_trace)
    assert run["costs"]["run"] == {"agent_cost": whole, "judge_cost": None, "total": whole, "cost_basis": "mixed"}
    assert [run["costs"]["scenarios"][key]["estimated"] for key in ("reported", "tokens")] == [False, True]
    assert read(any_api, "/api/evaluations")["pooled"]["cost"] == whole

    set_price(any_api, "unheard-of", 1000, 0)
    whole = pytest.approx(1.75247 + from_trace)
    assert read(any_api, f"{suite}/runs/latest", results=False)["run"]["costs"]["run"]["total"] == whole
    assert read(any_api, "/api/evaluations")["pooled"]["cost"] == whole


def test_the_judges_spend_is_kept_apart(api):
    trace_id, trace = send_trace(api)
    set_price(api, trace["model"], 2, 20)
    set_price(api, "judge-large", 100, 100)
    _, path = publish(
        api,
        [
            result("reported", cost=1, judge_usage={"calls": 1, "cost": 0.5}),
            result("tokens", cost=1, judge_usage={"calls": 2, "model": "openai/judge-large", **TOKENS}),
            result("traces", cost=1, metadata={"judge_trace_ids": [trace_id, "missing"]}),
        ],
    )
    run = read(api, path)["run"]
    from_trace = (2 * trace["tokens"]["input"] + 20 * trace["tokens"]["output"]) / 1e6
    assert [(each["judge_cost"], each["estimated"]) for each in run["costs"]["scenarios"].values()] == [
        (0.5, False),
        (0.11, True),
        (pytest.approx(from_trace), True),
    ]
    judged = 0.61 + from_trace
    assert run["costs"]["run"] == {
        "agent_cost": 3,
        "judge_cost": pytest.approx(judged),
        "total": pytest.approx(3 + judged),
        "cost_basis": "mixed",
    }
    model = run["models"]["gpt-4o-mini"]
    assert (model["cost"], model["judge_cost"], model["judge_calls"]) == (3, pytest.approx(judged, abs=1e-6), 4)
    assert [row["judge_cost"] for row in read(api, f"{path}/matrix")["rows"]] == [0.5, 0.11, pytest.approx(from_trace)]


def test_a_replays_estimate_and_its_judges_follow_a_change_of_price(any_api, model):
    model.script = lambda _: Reply('{"score": 1}', input_tokens=1000, cached_tokens=800, output_tokens=100)
    connect(any_api, model)
    agent = new_agent(any_api, model="gpt-4o-mini")
    run = replay(any_api, agent, ["Hello"], judge_kind="llm", judge_model="gpt-4o")

    def costs():
        now = read(any_api, f"/api/evaluations/{run['evaluation_id']}/runs/latest")["run"]["costs"]["run"]
        assert read(any_api, "/api/evaluations")["pooled"]["cost"] == pytest.approx(now["total"])
        return pytest.approx((now["agent_cost"], now["judge_cost"]))

    assert costs() == (0.00015, 0.0025)  # Cached tokens at half price.
    set_price(any_api, "gpt-4o-mini", 1, 10)
    assert costs() == (0.002, 0.0025)
    set_price(any_api, "gpt-4o", 10, 100)
    assert costs() == (0.002, 0.02)
    set_price(any_api, "gpt-4o-mini", 1, 10, cached_input=0)
    set_price(any_api, "gpt-4o", 10, 100, cached_input=5)
    assert costs() == (0.0012, 0.016)


def agent_cost(http, run):
    cost = read(http, f"/api/evaluations/{run['evaluation_id']}/runs/latest")["run"]["costs"]["run"]["agent_cost"]
    assert read(http, "/api/evaluations")["pooled"]["cost"] == pytest.approx(cost)
    return pytest.approx(cost)


def test_an_agent_that_is_called_is_priced_at_its_own_models_rate(api, model):
    def script(prompt):
        asking = calling(("call_agent", {"slug": helper["slug"], "message": "Help"}))
        return replace(asking(prompt) if "call_agent" in prompt.tools else Reply("Done"), **TOKENS)

    model.script = script
    connect(api, model)
    set_price(api, "gpt-4o-mini", 1, 0)
    set_price(api, "gpt-4o", 100, 0)
    helper = new_agent(api, name="Helper", model="gpt-4o")
    run = replay(api, new_agent(api, model="gpt-4o-mini", tools=["agents"]), ["Hello"])
    assert agent_cost(api, run) == 0.102
    set_price(api, "gpt-4o-mini", 2, 0)
    assert agent_cost(api, run) == 0.104
    set_price(api, "gpt-4o", 200, 0)
    assert agent_cost(api, run) == 0.204


def test_a_sampled_trace_of_two_models_follows_the_price_of_each(api):
    set_price(api, "gpt-4o-mini", 1, 0)
    set_price(api, "gpt-4o", 100, 0)
    trace = Trace()
    root = trace.agent(took=3)
    trace.chat("Hello", "One moment", model="gpt-4o-mini", tokens=(1000, 10), parent=root)
    trace.chat("Hello again", "Hi", model="gpt-4o", tokens=(1000, 10), parent=root, at=1)
    send(api, trace)
    [agent] = wait_for(lambda: read(api, "/api/agents")["agents"])
    run = run_suite(api, new_suite(api, agent, text=""))
    assert agent_cost(api, run) == 0.101
    set_price(api, "gpt-4o-mini", 2, 0)
    assert agent_cost(api, run) == 0.102
