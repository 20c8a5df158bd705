import json

import pytest

from tests.support.processes import wait_for
from tests.support.spans import Trace, metrics, page, read, send, simple, stored

USAGE = "gen_ai.usage."


def test_totals_repeated_on_an_agent_span_count_once_across_batches(any_api):
    trace = Trace()
    agent = trace.agent(attributes={f"{USAGE}input_tokens": 8000, f"{USAGE}output_tokens": 446}, took=5)
    step = trace.span("step", parent=agent, took=5)
    calls = [trace.chat(tokens=(4000, 223), parent=step, at=at) for at in (1, 3)]
    send(any_api, agent)
    assert read(any_api, trace)["tokens"]["input"] == 8000
    send(any_api, *calls)
    assert read(any_api, trace)["tokens"]["input"] == 8000
    send(any_api, step)
    assert read(any_api, trace)["llm_calls"] == 2
    assert metrics(any_api)["totals"]["tokens"] == 8446


def test_tokens_and_cost_come_from_the_same_spans(api):
    trace = Trace()
    wrapper = trace.chat(model=None, tokens=(3000, 300), took=5)
    trace.chat(model="gpt-4o", tokens=(1000, 100), parent=wrapper, at=1)
    trace.chat(model="gpt-4o-mini", tokens=(2000, 200), parent=wrapper, at=3)
    shown = stored(api, trace)
    assert (shown["tokens"]["input"], shown["llm_calls"], shown["unpriced_calls"]) == (3000, 2, 0)
    assert shown["cost"] == pytest.approx((1000 * 2.5 + 100 * 10 + 2000 * 0.15 + 200 * 0.6) / 1e6)
    assert {row["model"]: row["tokens"] for row in metrics(api)["models"]} == {"gpt-4o": 1100, "gpt-4o-mini": 2200}


def test_cached_tokens_are_inside_the_input(api):
    cache = {f"{USAGE}cache_read.input_tokens": 128_955, f"{USAGE}cache_creation.input_tokens": 1253}
    trace = Trace()
    trace.chat(model="claude-haiku-4-5", tokens=(130_213, 0), attributes=cache)
    shown = stored(api, trace)
    assert shown["tokens"]["input"] == 130_213
    assert [(line["tokens"], line["rate"]) for line in shown["spans"][0]["cost_lines"]] == [
        (5, 1),
        (128_955, 0.1),
        (1253, 1.25),
    ]
    assert shown["cost"] == pytest.approx((5 + 128_955 * 0.1 + 1253 * 1.25) / 1e6)


@pytest.mark.parametrize(("prompt", "rates"), [(200_000, (3, 15)), (200_001, (6, 22.5))])
def test_a_tier_reprices_the_whole_call(api, prompt, rates):
    shown = stored(api, simple(model="claude-sonnet-4-5", tokens=(prompt, 1000)))
    assert shown["cost"] == pytest.approx((prompt * rates[0] + 1000 * rates[1]) / 1e6)


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        ({"output_tokens": 500, "reasoning_tokens": 400}, (100, 500)),
        ({"output_tokens": 100, "reasoning_tokens": 400}, (100, 500)),
        ({"output_tokens": 300, "reasoning_tokens": 200, "total_tokens": 600}, (100, 500)),
        ({"output_tokens": "500", "cache_read_input_tokens": 900}, (1000, 500)),
        ({"output_tokens": 500, "cache_read_input_tokens": 50, "total_tokens": 650}, (150, 500)),
    ],
)
def test_parts_that_were_counted_apart_are_added_once(api, sent, expected):
    trace = Trace()
    trace.chat(tokens=(100, 0), attributes={USAGE + key: value for key, value in sent.items()})
    tokens = stored(api, trace)["tokens"]
    assert (tokens["input"], tokens["output"]) == expected


def test_reasoning_that_was_counted_apart_is_priced_once_as_output(api):
    trace = Trace()
    trace.chat(model="gpt-4o", tokens=(100, 100), attributes={f"{USAGE}reasoning_tokens": 400})
    assert stored(api, trace)["cost"] == pytest.approx((100 * 2.5 + 500 * 10) / 1e6)


def test_a_reported_zero_is_never_taken_for_free(api):
    trace = Trace()
    zero = {"gen_ai.cost.total_cost": 0.0, "gen_ai.provider.name": "aws.bedrock"}
    trace.chat(model="us.anthropic.claude-sonnet-4-5-20250929-v1:0", attributes=zero)
    trace.chat(model="acme.house-model-v1:0", attributes=zero, at=2)
    shown = stored(api, trace)
    assert [span["cost_source"] for span in shown["spans"]] == ["catalog", "unpriced"]
    assert shown["cost"] > 0
    assert (shown["unpriced_calls"], shown["unpriced_models"]) == (1, ["acme.house-model-v1:0"])


@pytest.mark.parametrize(
    ("model", "attributes", "source", "cost"),
    [
        ("gpt-4o", {"operation.cost": 0.5}, "reported", 0.5),
        ("openai/gpt-4o", {}, "catalog", 0.00035),
        ("my-llama-finetune", {}, "fallback", 0.000026),
        ("openai:gpt-4o", {}, "catalog", 0.00035),
        ("ai21.house-model-v1:0", {"gen_ai.system": "strands-agents"}, "unpriced", None),
        ("house:model", {}, "unpriced", None),
        ("qwen3:8b", {}, "free", 0),
        ("llama3", {"gen_ai.system": "openai", "server.port": 11434}, "free", 0),
        ("house-model", {}, "unpriced", None),
    ],
)
def test_where_a_cost_comes_from(api, model, attributes, source, cost):
    trace = Trace()
    trace.chat(model=model, attributes=attributes)
    shown = stored(api, trace)
    assert (shown["spans"][0]["cost_source"], shown["cost"]) == (source, cost)


def test_a_saved_price_beats_all_and_reprices_past_calls(any_api):
    reported = Trace()
    reported.chat(model="House-Model-2026-01-31", tokens=(1_000_000, 0), attributes={"operation.cost": 9.0})
    unpriced = simple(model="house-model", tokens=(1_000_000, 500_000))
    send(any_api, reported, unpriced)
    assert metrics(any_api)["totals"]["unpriced_calls"] == 1

    price = any_api.put("/api/prices", json={"model": "house-model", "input": 2, "output": 4}).json()["price"]
    assert (read(any_api, reported)["cost"], read(any_api, unpriced)["cost"]) == (2, 4)
    assert [metrics(any_api)["totals"][key] for key in ("cost", "unpriced_calls")] == [6, 0]
    assert {row["source"] for row in any_api.get("/api/prices").json()["models"]} == {"custom"}

    assert any_api.delete(f"/api/prices/{price['id']}").status_code == 204
    assert (read(any_api, reported)["cost"], read(any_api, unpriced)["cost"]) == (9, None)


def test_a_job_reprices_what_the_reply_did_not_wait_for(api):
    send(api, *(simple(model="house-model", tokens=(1_000_000, 0)) for _ in range(1200)))
    api.put("/api/prices", json={"model": "house-model", "input": 1, "output": 1}).raise_for_status()
    wait_for(lambda: metrics(api)["totals"]["cost"] == 1200)


def test_a_retry_inside_one_call_span_is_two_requests_and_one_usage(api):
    trace = Trace()
    outer = trace.chat("Hello", "Hi", took=5)
    trace.chat(tokens=None, parent=outer, error="429")
    trace.chat(parent=outer, at=3)
    shown = stored(api, trace)
    assert (shown["llm_calls"], shown["tokens"]["input"], shown["status"]) == (2, 100, "ok")
    assert [message["content"] for message in shown["messages"]] == ["Hello", "Hi"]


def test_one_response_id_is_one_call_only_between_two_libraries_at_once(api):
    trace, same_id = Trace(), {"gen_ai.response.id": "reply-1"}
    send(api, trace.chat(attributes=same_id), trace.chat(attributes=same_id, at=2), scope="one")
    send(api, trace.chat("Hello", "Hi", attributes=same_id, at=0.1), scope="other")
    assert page(api)["traces"][0]["llm_calls"] == 2


def test_langfuse_counts_some_parts_apart(api):
    trace = Trace()
    usage = {"input": 20, "input_cache_read": 80, "output": 5, "output_reasoning": 15}
    trace.span(
        "llm", {"langfuse.observation.type": "generation", "langfuse.observation.usage_details": json.dumps(usage)}
    )
    tokens = {"input": 100, "cached_input": 80, "cache_write": None, "output": 20, "reasoning": 15}
    assert stored(api, trace)["tokens"] == tokens
