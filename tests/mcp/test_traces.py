"""Traces and metrics, for a model."""

import json
from uuid import UUID

import pytest

from tests.support import spans
from tests.support.agents import connect, new_agent, run
from tests.support.facade import refusal
from tests.support.processes import wait_for
from tests.support.reading_tools import read, whole_part
from tests.support.sample_trace import sample_trace
from tests.support.spans import Trace, send, simple, turn
from tests.traces.test_captures import CAPTURES, bodies, post


def found(http, **filters):
    return [row["trace_id"] for row in read(http, "traces_search", **filters)["traces"]]


def test_each_filter_narrows_the_search(any_api):
    old = simple("Where is ORD-1042?", ago=7200, tokens=(9000, 10))
    failed = simple("我的订单在哪里", agent="BillingAgent", took=9, error="timed out")
    replay = simple(ago=5, attributes={"pilothouse.source": "evaluation"})
    send(any_api, old, failed)
    send(any_api, replay, resource={"service.name": "lab"})
    for filters, expected in [
        ({}, [replay, failed, old]),
        ({"q": "ORD-1042"}, [old]),
        ({"q": "订单"}, [failed]),
        ({"agent": "BillingAgent"}, [failed]),
        ({"agent": "nobody"}, []),
        ({"status": "error"}, [failed]),
        ({"status": "ok", "service": "shop"}, [old]),
        ({"source": "evaluation"}, [replay]),
        ({"since_minutes": 60}, [replay, failed]),
        ({"min_tokens": 5000}, [old]),
        ({"min_duration_ms": 8000}, [failed]),
    ]:
        assert found(any_api, **filters) == [trace.id for trace in expected], filters
    assert "did you mean since_minutes" in refusal(any_api, "traces_search", minutes=5).message


def test_an_agent_is_known_by_its_slug_and_id_too(any_api, model):
    connect(any_api, model)
    built = new_agent(any_api, "Front Desk")
    ran, reported = run(any_api, built), simple(agent="BillingAgent")
    send(any_api, reported, simple(agent="Other"))
    [observed] = wait_for(lambda: read(any_api, "agents_list", q="billing")["agents"])
    for agent, trace_id in ((built, UUID(ran["trace_id"]).hex), (observed, reported.id)):
        for name in (agent["slug"], agent["id"]):
            assert found(any_api, agent=name) == [trace_id]
            assert read(any_api, "metrics_get", agent=name)["totals"]["requests"] == 1
    assert found(any_api, agent=observed["slug"], q="absent") == []


@pytest.mark.parametrize("words", ["Hi", "请把我的包裹寄到新地址" * 30], ids=["short", "long"])
def test_pages_of_a_search_miss_nothing(api, words):
    traces = [simple(words, words, ago=ago) for ago in range(10, 120)]
    send(api, *traces)
    seen, before = [], None
    while not seen or before:
        page = read(api, "traces_search", limit=500, before=before)
        assert 0 < len(page["traces"]) <= 100
        seen, before = seen + [row["trace_id"] for row in page["traces"]], page["next_before"]
    assert seen == [trace.id for trace in traces]


def test_a_page_may_end_among_traces_that_began_together(api):
    traces = [sample_trace()["traces"][0] for _ in range(70)]
    for trace in traces:
        trace["spans"] = [span | {"start_time": "2020-01-01T00:00:00Z"} for span in trace["spans"]]
    api.post("/api/traces", json={"traces": traces}).raise_for_status()
    seen, before = [], None
    while not seen or before:
        page = read(api, "traces_search", limit=100, before=before)
        assert len({row["timestamp"] for row in page["traces"]}) == 1
        seen, before = seen + [row["trace_id"] for row in page["traces"]], page["next_before"]
    assert sorted(seen) == sorted(trace["trace_id"] for trace in traces)


def test_a_small_trace_comes_whole_by_any_form_of_its_id(api):
    trace = Trace()
    root = trace.agent(took=3)
    trace.chat("Where is it?", "x" * 1500, parent=root)
    trace.tool("lookup", '{"id": 7}', '{"state": "lost"}', parent=root, at=1)
    broken = trace.tool("refund", '{"id": 7}', parent=root, at=2, error="No such order")
    send(api, trace)
    shown = read(api, "traces_get", trace_id=trace.id)["trace"]
    for form in (trace.id[:8], trace.id.upper(), str(UUID(trace.id))):
        assert read(api, "traces_get", trace_id=form)["trace"] == shown
    over_http = spans.read(api, trace)
    assert all(shown[name] == over_http[name] for name in ("tool_calls", "tokens", "cost", "status", "span_count"))
    assert (shown["outline"], len(shown["spans"])) == (False, 4)
    assert [(span["span_id"], span["error"]) for span in shown["failed_spans"]] == [(broken["spanId"], "No such order")]
    assert shown["messages"][1]["content"] == "x" * 1000 + "…[truncated: 500 more characters]"
    assert whole_part(api, "traces_get", trace_id=trace.id, part="messages.1.content") == "x" * 1500


def test_a_wrong_id_or_part_says_what_to_do(api):
    first, second = (Trace(trace_id="abcdef12" + digit * 24) for digit in "01")
    send(api, first.agent(), second.agent())
    for arguments, words in [
        ({"trace_id": "abcdef12"}, "Give more of the id"),
        ({"trace_id": "0" * 32}, "no trace with this id"),
        ({"span_id": "77"}, "no such span"),
        ({"part": "mesages"}, "messages"),
        ({"part": "spans.9"}, "a list of 1"),
        ({"part": "status.x"}, "a single value"),
        ({"part": "spans", "offset": 5}, "ends at 1"),
        ({"offset": 5}, "Name the part"),
    ]:
        code, message = refusal(api, "traces_get", **{"trace_id": first.id} | arguments)
        assert code is None
        assert words in message


def long_run(steps):
    trace = Trace(ago=steps)
    root = trace.agent(took=steps + 1, error="Gave up")
    trace.chat("Audit every order", "Starting", parent=root)
    for step in range(1, steps - 2):
        name, error = ("charge", "Card declined") if step == steps // 3 else ("fetch", None if step % 5 else "Busy")
        trace.tool(name, json.dumps({"page": step}), "ok", parent=root, at=step, error=error)
    trace.chat("Sum up", parent=root, at=steps, error="Gave up")
    return trace


@pytest.mark.parametrize("size", [1000, pytest.param(50_000, marks=pytest.mark.slow)])
def test_a_large_trace_comes_as_an_outline_that_keeps_each_kind_of_failure(api, size):
    trace = long_run(size)
    send(api, trace)
    reply = read(api, "traces_get", trace_id=trace.id)
    shown = reply["trace"]
    assert (shown["outline"], shown["span_count"]) == (True, size)
    assert "span_id" in reply["more"]
    assert "[truncated" not in json.dumps(reply)
    assert {span["error"] for span in shown["failed_spans"]} == {"Gave up", "Busy", "Card declined"}
    assert len(shown["spans"]) + shown["left_out"]["spans"] == size
    assert (shown["spans"][0]["type"], shown["messages"][0]["content"]) == ("agent", "Audit every order")
    assert (shown["span_groups"][0]["name"], shown["span_groups"][0]["count"]) == ("execute_tool fetch", size - 4)
    declined = next(span for span in shown["failed_spans"] if span["error"] == "Card declined")
    span = read(api, "traces_get", trace_id=trace.id, span_id=declined["span_id"])["span"]
    assert json.loads(span["attributes"]["gen_ai.tool.call.arguments"]) == {"page": size // 3}


def test_pages_of_a_list_miss_nothing(api):
    trace = long_run(300)
    send(api, trace)
    paged = whole_part(api, "traces_get", trace_id=trace.id, part="spans")
    assert [span["span_id"] for span in paged] == [span["spanId"] for span in trace.spans]


@pytest.mark.parametrize("word", ['say "so"\n', "订单已发货🙂"], ids=["ascii", "cjk"])
def test_huge_messages_are_read_in_pages(api, word):
    history = [turn(("user", "assistant")[number % 2], f"{number} {word * 300}") for number in range(41)]
    answer, trace = "".join(f"{number}{word}" for number in range(5000)), Trace()
    rows = json.dumps([{f"column {column}": word * 50 for column in range(30)}] * 30)
    root = trace.agent()
    trace.tool("export", "{}", rows, parent=root, took=0.1)
    chat = trace.chat(history, answer, parent=root, at=0.2, error=word * 400)
    send(api, trace)
    shown = read(api, "traces_get", trace_id=trace.id)["trace"]
    assert shown["outline"]
    assert shown["messages"][-1]["content"].startswith(answer[:100])
    assert shown["failed_spans"][0]["error"].startswith(word * 10)
    one = {"trace_id": trace.id, "span_id": chat["spanId"]}
    span = read(api, "traces_get", **one)["span"]
    assert span["input"][-1]["index"] == 40 == len(span["input"]) + span["left_out"]["input"] - 1
    assert whole_part(api, "traces_get", **one, part="output.0.content") == answer
    assert whole_part(api, "traces_get", **one, part="attributes.gen_ai.request.model") == "gpt-4o"


def test_a_secret_saved_later_is_masked_wherever_a_text_is_cut(api):
    secret = "sk-made-up-0123456789abcdefghij"
    trace = simple(said=f"{secret} " * 200)
    send(api, trace)
    api.post("/api/provider_keys", json={"provider": "openai", "credential": secret}).raise_for_status()
    for offset in (0, 5):
        text = whole_part(api, "traces_get", trace_id=trace.id, part="messages.1.content", offset=offset)
        assert text == ("[REDACTED] " * 200)[offset:]


@pytest.mark.skipif(not CAPTURES, reason="The captures are not here.")
def test_the_traces_of_real_libraries_come_whole(api):
    for capture in CAPTURES:
        post(api, bodies(capture))
    for row in spans.page(api)["traces"]:
        shown, over_http = read(api, "traces_get", trace_id=row["trace_id"])["trace"], spans.read(api, row["trace_id"])
        assert not shown["outline"]
        assert len(shown["messages"]) == len(over_http["messages"])
        assert [call["name"] for call in shown["tool_calls"]] == [call["name"] for call in over_http["tool_calls"]]
        last = shown["spans"][-1]["span_id"]
        assert read(api, "traces_get", trace_id=row["trace_id"], span_id=last)["span"]["span_id"] == last


def test_metrics_agree_with_the_page(api):
    failures = [simple(agent=f"Agent {number}", ago=900 * number + 5, error="timed out") for number in range(95)]
    send(api, simple(), *failures)
    shown, page = read(api, "metrics_get"), spans.metrics(api)
    assert all(shown[name] == page[name] for name in ("totals", "deltas", "models", "errors_by_type"))
    assert (shown["agents"], shown["left_out"]["agents"], shown["series"]) == (page["agents"][:20], 76, None)
    series = read(api, "metrics_get", series=True)["series"]
    assert sum(bucket["requests"] for bucket in series) == 96
    assert "7d" in refusal(api, "metrics_get", range="week").message
