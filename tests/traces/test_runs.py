"""A trace as one run: its tree, its outcome and its conversation."""

import random

import pytest

from pilothouse import KeysOnly
from pilothouse.telemetry.otlp_protobuf import read_traces
from pilothouse.traces.store.interface import LONG_TRACE_SPANS
from tests.support.processes import wait_for
from tests.support.spans import Trace, listed, metrics, page, read, request_bytes, said, send, simple, stored, turn


def asks_for(*calls):
    parts = [{"type": "tool_call", "id": id, "name": name, "arguments": arguments} for id, name, arguments in calls]
    return {"role": "assistant", "parts": parts}


def answers(call_id, result, **more):
    return {"role": "tool", "parts": [{"type": "tool_call_response", "id": call_id, "response": result, **more}]}


def random_trace(rng):
    trace = Trace()
    for _ in range(rng.randint(3, 12)):
        options = {"parent": rng.choice([None, *trace.spans * 3]), "at": rng.randint(0, 4), "took": rng.randint(0, 4)}
        options["error"] = rng.choice([None, None, "timed out", "429"])
        name = rng.choice(["ada", "bo"])
        rng.choice([trace.agent, trace.tool, trace.span, lambda name, **more: trace.chat(name, name * 2, **more)])(
            name, **options
        )
    return trace


@pytest.mark.parametrize("seed", range(8))
def test_order_of_arrival_changes_nothing(any_api, new_tenant, seed):
    rng, other = random.Random(seed), new_tenant()
    traces = [random_trace(rng) for _ in range(5)]
    spans = [span for trace in traces for span in trace.spans if rng.random() < 0.9 or span is trace.spans[-1]]
    send(other, *spans)
    metrics(any_api)
    scattered = rng.sample(spans, len(spans)) + rng.sample(spans, 5)
    while scattered:
        send(any_api, *scattered[: (count := rng.randint(1, 6))])
        del scattered[:count]
    assert [read(any_api, trace) for trace in traces] == [read(other, trace) for trace in traces]
    ours, theirs = metrics(any_api), metrics(other)
    for key in ("totals", "agents", "models", "actions", "tools", "errors_by_type"):
        assert ours[key] == theirs[key]


def test_a_trace_shows_while_its_root_is_open_and_when_a_span_never_comes(any_api):
    trace = Trace()
    root = trace.agent(took=9)
    lost = trace.span("lost", parent=root, took=9)
    first, second = trace.chat("Hello", "Hi", parent=lost, at=1), trace.tool(parent=root, at=3)
    send(any_api, first, second)
    [row] = page(any_api)["traces"]
    assert (row["complete"], row["span_count"], row["duration_ms"]) == (False, 2, 3000)
    send(any_api, root)
    shown = read(any_api, trace)
    assert (shown["complete"], shown["agent"], shown["duration_ms"], listed(any_api)) == (
        True,
        "desk",
        9000,
        [trace.id],
    )
    assert [(span["type"], span["nested"], span["start"]) for span in shown["spans"]] == [
        ("agent", 0, 0),
        ("llm", 1, 1000),
        ("tool", 1, 3000),
    ]


def test_spans_that_are_each_others_parents_or_very_deep_are_all_shown(api):
    trace = Trace()
    first = parent = trace.span("first")
    for _ in range(3000):
        parent = trace.span("next", parent=parent)
    first["parentSpanId"] = parent["spanId"]
    assert len(stored(api, trace)["spans"]) == 3001


@pytest.mark.parametrize(
    ("message", "error_class"),
    [
        ("Error code: 429", "429 rate limit"),
        ("RateLimitError", "429 rate limit"),
        ("You exceeded your quota", "429 rate limit"),
        ("Request timed out", "timeout"),
        ("503 Service Unavailable", "provider 5xx"),
        ("Overloaded", "provider 5xx"),
        ("No order 14290", "other"),
        ('KeyError(1)\nTraceback (most recent call last):\n  File "a.py", line 529', "other"),
    ],
)
def test_error_classes(api, message, error_class):
    shown = stored(api, simple(error=message))
    assert (shown["status"], shown["error_class"]) == ("error", error_class)


@pytest.mark.parametrize(
    ("carries_on", "ending", "error_class"),
    [(True, None, None), (True, "Deadline exceeded", "timeout"), (False, "Run failed", "tool error")],
)
def test_only_the_failure_that_ended_the_run_classes_it(api, carries_on, ending, error_class):
    trace = Trace()
    root = trace.agent(took=9, error=ending)
    trace.tool(parent=root, at=1, error="429 from the warehouse")
    if carries_on:
        trace.chat(parent=root, at=3)
    shown = stored(api, trace)
    assert (shown["error_class"], shown["tool_errors"]) == (error_class, 1)
    assert shown["tool_calls"][0]["error"] == "429 from the warehouse"


def test_the_outermost_agent_names_the_run_and_decides_its_status(api):
    trace = Trace()
    request = trace.span("POST /chat", took=9)
    outer = trace.agent("outer", parent=request, took=8, error="Timeout")
    trace.agent("inner", {"user.id": 7, "session.id": "s-1"}, parent=outer, at=1)
    shown = stored(api, trace)
    assert [shown[key] for key in ("agent", "action", "status", "user", "conversation")] == [
        *("outer", "POST /chat", "error", "7", "s-1")
    ]


def test_a_wait_for_a_person_is_not_duration(api):
    shown = stored(api, simple(took=10, attributes={"pilothouse.waiting_ms": 7000}))
    assert (shown["duration_ms"], shown["waiting_ms"]) == (3000, 7000)


def test_each_turn_appears_once_and_a_repeated_one_twice(api):
    trace = Trace()
    history = [turn("system", "Be brief"), turn("user", "yes")]
    trace.chat(history, "Sure?")
    trace.chat([*history, turn("assistant", "Sure?"), turn("user", "yes")], "Sure?", at=2)
    expected = [
        ("system", "Be brief"),
        ("user", "yes"),
        ("assistant", "Sure?"),
        ("user", "yes"),
        ("assistant", "Sure?"),
    ]
    assert said(stored(api, trace)) == expected


def test_calls_from_earlier_turns_are_history_and_not_this_runs_calls(api):
    trace = Trace()
    trace.chat([turn("user", "One"), asks_for(("c0", "old", {})), answers("c0", "x"), turn("user", "Two")], "Done")
    shown = stored(api, trace)
    assert (shown["tool_calls"], shown["input_preview"], len(shown["messages"])) == ([], "Two", 5)


def test_parallel_calls_get_their_own_results_and_failures(api):
    trace, question = Trace(), turn("user", "Both")
    calls = asks_for(("a", "lookup", {"n": 1}), ("b", "lookup", {"n": 2}))
    trace.chat([question], [calls])
    trace.chat([question, calls, answers("b", "No such order", is_error=True), answers("a", "one")], "Done", at=2)
    shown = stored(api, trace)
    assert [(call["arguments"], call["result"], call["error"]) for call in shown["tool_calls"]] == [
        ({"n": 1}, "one", None),
        ({"n": 2}, None, "No such order"),
    ]
    assert shown["tool_errors"] == 1


def test_a_provider_that_reuses_one_call_id_still_makes_two_calls(api):
    trace, history = Trace(), [turn("user", "Twice")]
    for n in (0, 1):
        call = asks_for(("call_0", "lookup", {"n": n}))
        trace.chat(history, [call], at=4 * n)
        trace.tool("lookup", f'{{"n": {n}}}', f"result {n}", "call_0", at=4 * n + 2)
        history = [*history, call, answers("call_0", f"result {n}")]
    shown = stored(api, trace)
    assert [call["result"] for call in shown["tool_calls"]] == ["result 0", "result 1"]
    assert [content for role, content in said(shown) if role == "tool"] == ["result 0", "result 1"]


def test_a_tool_span_that_no_message_asks_for_takes_its_place_in_time(api):
    trace = Trace()
    trace.chat("Hello", "Looking")
    trace.tool("lookup", "{}", "found", at=2)
    trace.chat("Hello", "Here it is", at=4)
    assert [content for _, content in said(stored(api, trace))] == ["Hello", "Looking", "", "found", "Here it is"]


def test_a_tool_that_ran_before_the_next_question_comes_before_it(api):
    trace = Trace()
    trace.chat("First", "One")
    trace.tool("lookup", "{}", "found", at=1)
    trace.chat("Second", "Two", at=2)
    assert [content for _, content in said(stored(api, trace))] == ["First", "One", "", "found", "Second", "Two"]


def test_one_span_shows_its_own_input_and_output(api):
    trace = simple("Hello", "Hi")
    send(api, trace)
    assert "attributes" not in read(api, trace, attributes=False)["spans"][0]
    span = api.get(f"/api/traces/{trace.id}/spans/{trace.spans[1]['spanId']}").json()["span"]
    assert (span["input"][0]["content"], span["output"][0]["content"], span["scope"]) == ("Hello", "Hi", "tests")
    assert api.get(f"/api/traces/{trace.id}/spans/none").status_code == 404


def test_a_question_that_is_asked_again_shows_again(api):
    separate, trimmed = Trace(), Trace()
    for at, (asked, answer) in enumerate([("great", "good"), ("awful", "bad"), ("great", "bad")]):
        separate.chat(asked, answer, at=at)
    trimmed.chat([turn("assistant", "Sure?"), turn("user", "yes")], "Pay now?")
    trimmed.chat([turn("assistant", "Pay now?"), turn("user", "yes")], "Paid", at=2)
    assert [text for _, text in said(stored(api, separate))] == ["great", "good", "awful", "bad", "great", "bad"]
    assert [text for _, text in said(stored(api, trimmed))] == ["Sure?", "yes", "Pay now?", "yes", "Paid"]


def test_a_failed_tool_does_not_fail_a_run_that_is_still_going(api):
    trace = Trace()
    root = trace.agent(took=9)
    send(api, trace.chat(parent=root), trace.tool(parent=root, at=2, error="No"))
    assert [read(api, trace)[key] for key in ("status", "complete", "tool_errors")] == ["ok", False, 1]


def test_background_work_is_not_duration_unless_it_is_the_agent(api):
    answered, queued = simple(took=1), Trace()
    answered.span("send mail", parent=answered.spans[0], at=600)
    queued.agent(parent=queued.span("POST /jobs", took=0.1), took=30)
    assert [stored(api, trace)["duration_ms"] for trace in (answered, queued)] == [1000, 30_000]


@pytest.mark.parametrize(
    ("root", "action"),
    [
        ("POST /v1/chat/31665?lang=en", "POST /v1/chat/{id}"),
        ("GET /users/7/chat", "GET /users/{id}/chat"),
        ("ticket #9f1c2a77", "ticket #{id}"),
        ("handle_ticket", "handle_ticket"),
        ("Where has my order gone", "run"),
    ],
)
def test_an_action_is_the_roots_name_without_its_ids(api, root, action):
    trace = Trace()
    trace.chat(parent=trace.span(root))
    assert stored(api, trace)["action"] == action


def test_a_long_trace_catches_up_while_it_runs_and_is_exact_with_its_root(any_api, new_tenant):
    trace, other = Trace(ago=600), new_tenant()
    root = trace.agent(took=500)
    steps = [trace.span("step", parent=root, at=1) for _ in range(LONG_TRACE_SPANS)]
    calls = [trace.chat(f"Question {at} " * 90, f"Answer {at}", parent=root, at=at) for at in (3, 2, 9, 4, 5)]
    send(any_api, *steps)
    for call in calls[:3]:
        send(any_api, call, steps[0])
    assert listed(any_api, q='"answer 9"') == [trace.id]
    wait_for(lambda: metrics(any_api)["totals"]["tokens"] == 330)
    send(any_api, calls[3])
    send(any_api, calls[4], root)
    assert (read(any_api, trace), metrics(any_api)["totals"]) == (stored(other, trace), metrics(other)["totals"])


@pytest.mark.parametrize("database", ["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def test_a_long_trace_that_a_killed_process_left_behind_catches_up(new_console, postgres_url, database):
    traces = new_console(auth=KeysOnly(), database_url=postgres_url() if database == "postgres" else None).traces
    trace = Trace(ago=600)
    root = trace.agent(took=500)
    steps = [trace.span("step", parent=root, at=1) for _ in range(LONG_TRACE_SPANS)]
    for spans in steps, [trace.chat("Question", "Answer", parent=root, at=2)]:
        traces.store.write("default", read_traces(request_bytes(spans)).spans)  # With no word to the announcer.
    traces.catch_up()
    summary, _ = traces.store.read("default", trace.id)
    assert (summary.span_count, summary.usage.input, traces.store.lagging()) == (LONG_TRACE_SPANS + 1, 100, [])


@pytest.mark.slow
def test_a_long_trace_sent_span_by_span_to_two_servers_loses_nothing(serve):
    first = serve()
    second = serve(env={"PILOTHOUSE_DATA_DIR": first.data_dir})
    trace = Trace()
    with first.client() as one, second.client() as other:
        for number in range(60):
            send(other if number % 10 == 9 else one, trace.chat(f"Question {number} " * 100, at=number))
        shown = read(one, trace)
    assert shown["tokens"]["input"] == 6000
    assert [text for _, text in said(shown)] == [f"Question {number} " * 100 for number in range(60)]
