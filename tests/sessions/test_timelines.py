import json
import re
import subprocess
import threading
import time
from datetime import datetime

import pytest
from sqlalchemy import Engine, event

from pilothouse import LocalOnly
from pilothouse.core.database import DEFAULT_TENANT
from pilothouse.recordings.storing import add_events, end_recording, open_recording
from pilothouse.sessions.timelines.repeats import without_repeats
from pilothouse.telemetry.otlp_json import read_traces
from pilothouse.traces.store.sql import Sql
from tests.support.agents import answer, calling, connect, new_agent, run, settled, start, trace_of
from tests.support.model_server import Reply
from tests.support.processes import REPOSITORY, wait_for
from tests.support.replays import replay
from tests.support.spans import Trace, request_json, send, simple, turn
from tests.support.suites import publish, read, result
from tests.support.target import ANSWER, TargetServer, give_target, observed

SUM = ("calculate", {"expression": "1+1"})
MASK = "[REDACTED]"


def timeline(api, kind, id):
    return read(
        api, f"/api/session_recordings/{id}/timeline" if kind == "recording" else f"/api/sessions/{kind}/{id}/timeline"
    )


def shown(found, lane, *fields):
    return [tuple(entry[field] for field in fields) for entry in found["lanes"][lane]]


def said(found):
    return shown(found, "message", "role", "content")


def summing(api, model, **fields):
    connect(api, model)
    model.script = calling(SUM)
    return new_agent(api, tools=["code"], **fields)


def record(api, events=(), source="agent", **links):
    """Each event is a kind, milliseconds from now, and data."""
    platform, tenant_id, now_ms = api.platform, api.tenant_id, int(time.time() * 1000)
    id = open_recording(platform, tenant_id, source=source, **links).id
    if events:
        add_events(platform, tenant_id, id, [{"kind": k, "timestamp": now_ms + at, "data": d} for k, at, d in events])
    return id


def links_of(done):
    return {"agent_id": done["agent_id"], "conversation_id": done["context_id"], "run_id": done["id"]}


def test_each_entry_of_a_run_lies_where_its_span_does(any_api, model):
    agent = summing(any_api, model)
    failures = [Reply("Busy", status=503, retry_after=0)]
    model.script = lambda prompt: failures.pop() if failures else calling(SUM)(prompt)
    done = run(any_api, agent, "Add them")
    found, trace = timeline(any_api, "run", done["id"]), trace_of(any_api, done)
    assert said(found) == [("user", "Add them"), ("assistant", done["output"])]
    assert [(bool(error), tokens) for error, tokens in shown(found, "llm", "error", "input_tokens")] == [
        (True, None),
        (False, 100),
        (False, 100),
    ]
    assert shown(found, "tool", "name", "arguments", "result") == [(*SUM, {"expression": "1+1", "result": 2})]
    assert sum(cost or 0 for (cost,) in shown(found, "llm", "cost")) == pytest.approx(trace["cost"])
    session = found["session"]
    assert (session["run_ids"], session["context_ids"]) == ([done["id"]], [done["context_id"]])
    assert (session["trace_ids"], session["truncated"], session["title"]) == ([trace["trace_id"]], False, "Add them")

    spans = {span["span_id"]: span for span in trace["spans"]}
    assert [spans[id]["type"] for (id,) in shown(found, "message", "span_id")] == ["agent", "llm"]
    for lane in ("llm", "tool"):
        for entry in found["lanes"][lane]:
            span = spans[entry["span_id"]]
            assert re.fullmatch(r"[\d-]{10}T[\d:]{8}\.\d{3}Z", entry["start"])
            assert (span["type"], entry["duration_ms"]) == (lane, pytest.approx(span["duration"], abs=50))
            since = datetime.fromisoformat(entry["start"]) - datetime.fromisoformat(trace["timestamp"])
            assert since.total_seconds() * 1000 == pytest.approx(span["start"], abs=250)

    any_api.delete(f"/api/traces/{trace['trace_id']}").raise_for_status()
    assert shown(timeline(any_api, "run", done["id"]), "tool", "name", "span_id") == [("calculate", None)]


def test_a_run_under_way_shows_what_it_is_doing(api, model):
    agent, go_on = summing(api, model, approval_required_tools=["calculate"]), threading.Event()
    model.script = lambda prompt: Reply("It is two", pause=go_on) if prompt.tool_results else Reply(tool_calls=[SUM])
    paused = run(api, agent)
    found = timeline(api, "run", paused["id"])
    assert found["session"]["is_under_way"]
    assert shown(found, "tool", "arguments", "duration_ms", "span_id") == [(SUM[1], None, None)]

    answer(api, paused["input_requests"][0], True).raise_for_status()
    found = wait_for(lambda: len((now := timeline(api, "run", paused["id"]))["lanes"]["llm"]) == 2 and now)
    go_on.set()
    assert found["lanes"]["llm"][1]["duration_ms"] is None
    settled(api, paused)
    ended = timeline(api, "run", paused["id"])
    assert [role for role, _ in said(ended)] == ["user", "person", "assistant"]
    assert not ended["session"]["is_under_way"]
    for lane in ("llm", "tool"):
        assert shown(ended, lane, "id") == shown(found, lane, "id")


def test_a_question_is_not_shown_as_the_words_of_who_answered_it(api, model):
    connect(api, model)
    model.script = calling(("ask_user", {"question": "Which shop?"}))
    paused = run(api, new_agent(api, tools=["ask"]))
    answer(api, paused["input_requests"][0], "Harbour Road").raise_for_status()
    settled(api, paused)
    lanes = timeline(api, "run", paused["id"])["lanes"]
    assert lanes["message"][1]["content"] == "In reply to: Which shop?"


def test_a_cancelled_run_says_which_call_was_cut_off(api, model):
    agent, go_on = summing(api, model), threading.Event()
    model.script = lambda _: Reply("It is two", pause=go_on)
    begun = start(api, agent)
    wait_for(lambda: timeline(api, "run", begun["id"])["lanes"]["llm"])
    api.post(f"/api/runs/{begun['id']}/cancel").raise_for_status()
    go_on.set()
    assert shown(timeline(api, "run", begun["id"]), "llm", "error", "span_id") == [("The run was cancelled.", None)]


def test_what_a_tool_traced_for_itself_joins_the_run(api, model):
    done = run(api, summing(api, model))
    (call,) = timeline(api, "run", done["id"])["lanes"]["tool"]
    inner = Trace(0, call["trace_id"])
    inner.chat("Check it", "Right", model="o3", parent={"spanId": call["span_id"]})
    send(api, inner)
    found = timeline(api, "run", done["id"])
    assert [name for (name,) in shown(found, "llm", "model")] == ["gpt-4o-mini", "gpt-4o-mini", "o3"]
    assert len(found["lanes"]["tool"]) == 1


def test_recordings_go_with_what_they_are_linked_to(any_api, model):
    agent = summing(any_api, model)
    first, second = run(any_api, agent, "One"), run(any_api, agent, "Two")
    context = first["context_id"]
    any_api.post(f"/api/interactions/{context}/messages", json={"role": "user", "content": "Seeded"}).raise_for_status()
    visit = record(any_api, source="dashboard", agent_id=agent["id"], conversation_id=context)
    browsed, alone = record(any_api, **links_of(second)), record(any_api, agent_id=agent["id"])

    def holds(kind, id):
        found = timeline(any_api, kind, id)
        return [text for role, text in said(found) if role == "user"], [each["id"] for each in found["recordings"]]

    assert holds("context", context) == (["One", "Two", "Seeded"], [visit, browsed])
    assert holds("context", f"trace-{first['trace_id']}") == holds("context", context)
    assert (holds("run", first["id"]), holds("run", second["id"])) == ((["One"], []), (["Two"], [browsed]))
    assert holds("recording", visit) == (["One", "Two", "Seeded"], [visit])
    assert (holds("recording", browsed), holds("recording", alone)) == ((["Two"], [browsed]), ([], [alone]))


def test_the_browser_lane(api, model):
    agent = summing(api, model)
    done, other = run(api, agent), run(api, new_agent(api, "Other"))
    call = timeline(api, "run", done["id"])["lanes"]["tool"][0]
    call_id = api.get(f"/api/runs/{done['id']}").json()["messages"][2]["tool_call_id"]
    nested = []
    for _ in range(400):
        nested = [nested]
    events = [
        ("rrweb", 0, {"type": 4}),
        ("action", 1, {"name": "browser_click", "arguments": {"ref": "e1"}, "duration_ms": 5, "call_id": call_id}),
        ("console", 2, {"level": "error", "message": "boom", "run_id": other["id"], "trace_id": other["trace_id"]}),
        ("marker", 3, {"type": "control_taken", "by": "Dana"}),
        ("marker", 4, {"type": "closed"}),
        ("marker", 60_003, {"type": "control_returned"}),
        ("marker", 60_004, {"type": {"odd": 1}, "deep": nested}),
        ("console", 60_005, "Only text"),
        ("marker", 60_006, {"type": "control_taken"}),
    ]
    id = record(api, events, **links_of(done))
    record_more = [{"kind": "rrweb", "timestamp": int(time.time() * 1000) + 90_000, "data": {"type": 3}}]
    add_events(api.platform, api.tenant_id, id, record_more)
    found = timeline(api, "run", done["id"])
    assert shown(found, "browser", "kind", "label", "duration_ms", "error") == [
        ("action", "browser_click", 5, None),
        ("console", "boom", None, "boom"),
        ("person", "Dana had the browser", 60_000, None),
        ("marker", "Closed a tab", None, None),
        ("marker", "Handed back", None, None),
        ("marker", '{"odd":1}', None, None),
        ("console", "Only text", None, None),
        ("person", "A person had the browser", None, None),
    ]
    assert shown(found, "browser", "trace_id", "span_id")[:2] == [
        (call["trace_id"], call["span_id"]),
        (call["trace_id"], None),
    ]
    assert found["lanes"]["browser"][1]["data"]["run_id"] == other["id"]
    assert (found["session"]["run_ids"], len(found["activity"])) == ([done["id"]], 2)
    end_recording(api.platform, api.tenant_id, id)
    assert timeline(api, "run", done["id"])["lanes"]["browser"][-1]["duration_ms"] >= 29_994


def test_a_reported_conversation_has_each_turn_once(any_api):
    history, traces = [turn("system", "Be brief.")], []
    for number in range(3):
        traces.append(trace := Trace(300 - 60 * number))
        root = trace.agent("desk", {"gen_ai.conversation.id": "chat-1"}, took=3)
        trace.tool("lookup", '{"order": 7}', "Friday", parent=root, error="Down" if number == 1 else None)
        history += [turn("user", f"Question {number}")]
        trace.chat(history, f"Answer {number}", parent=root, at=1, took=2)
        history += [turn("assistant", f"Answer {number}")]
    send(any_api, *traces, simple("Another"))
    found = timeline(any_api, "context", f"trace-{traces[1].id}")
    assert [text for _, text in said(found)] == [f"{word} {n}" for n in range(3) for word in ("Question", "Answer")]
    assert shown(found, "tool", "error", "span_id") == [
        (error, trace.spans[1]["spanId"]) for error, trace in zip((None, "Down", None), traces, strict=True)
    ]
    assert shown(found, "llm", "trace_id", "duration_ms", "output_tokens") == [(each.id, 2000, 10) for each in traces]
    assert found["session"]["context_ids"] == [f"trace-{traces[0].id}"]


@pytest.mark.parametrize("instructions", ["Be brief.", "It is {} o'clock."])
@pytest.mark.parametrize("flat", [False, True])
def test_a_history_may_repeat_itself_go_unanswered_or_be_cut_short(api, flat, instructions):
    turns = [("Go on", "More"), ("Go on", "More"), ("Stop", None), ("Go on", "End"), ("Why?", "Because"), ("Oh", "Yes")]
    history, traces = [], []
    for number, (question, reply) in enumerate(turns):
        history = [*history[2 if question == "Why?" else 0 :], ("user", question)]
        given = [("system", instructions.format(number)), *history]
        keys = {
            f"llm.input_messages.{at}.message.{key}": value
            for at, message in enumerate(given)
            for key, value in zip(("role", "content"), message, strict=True)
        }
        attributes = {"gen_ai.conversation.id": "chat-2"} | (keys if flat else {})
        traces.append(trace := Trace(300 - 10 * number))
        trace.chat(None if flat else [turn(*each) for each in given], reply, attributes=attributes)
        history += [("assistant", reply)] if reply else []
    send(api, *traces)
    found = timeline(api, "context", f"trace-{traces[0].id}")
    assert [text for _, text in said(found)] == [text for pair in turns for text in pair if text]


def test_a_history_is_not_read_again_though_its_first_and_last_messages_change(api):
    history, traces = [], []
    for number in range(6):
        traces.append(trace := Trace(300 - 10 * number))
        given = [turn("system", f"It is {number} o'clock."), *history, turn("user", f"Question {number}, with sources")]
        asked = {"gen_ai.conversation.id": "chat-3", "gen_ai.input.messages": json.dumps(given[-1:])}
        trace.chat(given, f"Answer {number}", parent=trace.agent("desk", asked), at=0.1, took=0.5)
        history += [turn("user", f"Question {number}"), turn("assistant", f"Answer {number}")]
    send(api, *traces)
    assert [text for _, text in said(timeline(api, "context", f"trace-{traces[0].id}"))] == [
        text for number in range(6) for text in (f"Question {number}, with sources", f"Answer {number}")
    ]
    stored = [(None, read_traces(json.dumps(request_json(trace.spans)).encode()).spans) for trace in traces]
    left = [json.loads(span.attributes["gen_ai.input.messages"]) for _, (_, span) in without_repeats(stored)]
    assert list(map(len, left)) == [2, 4, 4, 4, 4, 4]


def test_typed_text_and_browser_state_are_left_out(api, model):
    typed, state = "correct horse", {"cookies": "c-1", "page": [{"local_storage": "c-2", "session_storage": "c-3"}]}
    calls = {
        "browser_type": {"ref": "e1", "text": typed},
        "browser_fill_form": {"fields": [{"ref": "e1", "value": typed}]},
        "browser_handle_dialog": {"accept": True, "promptText": typed},
    }
    trace = Trace()
    root = trace.agent()
    for name, arguments in calls.items():
        trace.tool(name, json.dumps(arguments), json.dumps({"text": f"Typed {typed}", **state}), parent=root)
    trace.tool("browser_snapshot", json.dumps(state), f"textbox: {typed}", parent=root, at=2)
    send(api, trace)
    *typing, snapshot = timeline(api, "context", f"trace-{trace.id}")["lanes"]["tool"]
    assert {each["name"]: json.dumps(each["arguments"]) for each in typing} == {
        name: json.dumps(arguments).replace(typed, MASK) for name, arguments in calls.items()
    }
    assert [each["result"] for each in typing] == [{"text": f"Typed {MASK}", "page": [{}]}] * 3
    assert (snapshot["arguments"], snapshot["result"]) == ({"page": [{}]}, f"textbox: {typed}")

    agent = summing(api, model)
    model.script = lambda prompt: (
        Reply("Done")
        if prompt.tool_results
        else Reply(tool_calls=[*calls.items(), ("browser_type", '{"text": "correct horse')])
    )
    found = timeline(api, "run", run(api, agent)["id"])
    assert (len(found["lanes"]["tool"]), typed in json.dumps(found)) == (4, False)


def test_a_replay_has_the_runs_of_all_its_turns(any_api, model):
    scenario = {"key": "sums", "prompt": "One", "follow_ups": ["Two"]}
    ended = replay(any_api, summing(any_api, model), [scenario])
    found = timeline(any_api, "scenario_result", ended["results"][0]["id"])
    assert [text for role, text in said(found) if role == "user"] == ["One", "Two"]
    assert (len(found["session"]["run_ids"]), len(found["lanes"]["llm"]), len(found["lanes"]["tool"])) == (2, 4, 2)
    about = found["session"]["scenario"]
    assert (about["run_id"], about["scenario_key"], about["status"]) == (ended["id"], "sums", "passed")


def test_a_targets_result_has_its_trace(api):
    agent = observed(api)
    with TargetServer(api) as server:
        give_target(api, agent, server.url)
        (replayed,) = replay(api, agent, ["Where is it?"])["results"]
    found = timeline(api, "scenario_result", replayed["id"])
    assert said(found) == [("user", "Where is it?"), ("assistant", ANSWER)]
    assert shown(found, "tool", "name", "result", "trace_id") == [("look_up_order", "Friday", replayed["trace_id"])]


def test_the_ids_in_a_published_result_are_not_followed(api, model):
    done = run(api, summing(api, model), "Private")
    named = {"trace_id": done["trace_id"], "metadata": {"run_ids": [done["id"]]}, "duration_ms": 900}
    calls = [{"name": "browser_type", "arguments": {"text": "hunter2"}}]
    _, path = publish(api, [result("one", prompt="Asked", answer="Said", tool_calls=calls, **named)])
    found = timeline(api, "scenario_result", read(api, path)["run"]["results"][0]["id"])
    assert said(found) == [("user", "Asked"), ("assistant", "Said")]
    assert shown(found, "tool", "arguments") == [({"text": MASK},)]
    assert (found["session"]["run_ids"], found["session"]["trace_ids"]) == ([], [])


def test_a_reported_conversation_is_for_its_own_tenant_and_scope(api, new_tenant):
    send(api, trace := simple())
    path = f"/api/sessions/context/trace-{trace.id}/timeline"
    key = api.post("/api/api_keys", json={"name": "runs", "scopes": ["runs:read"]}).json()["api_key"]["token"]
    assert api.get(path, headers={"Authorization": f"Bearer {key}"}).status_code == 403
    assert new_tenant().get(path).status_code == 404
    for odd in ("context/trace-", "context/trace-%00", "context/%00", "run/%00", "scenario_result/%00"):
        assert api.get(f"/api/sessions/{odd}/timeline").status_code == 404


@pytest.mark.parametrize(("count", "truncated"), [(2000, False), (2001, True)])
def test_a_lane_holds_its_earliest_entries(api, count, truncated):
    logged = [("console", at, {"message": str(at)}) for at in range(count)]
    found = timeline(api, "recording", record(api, logged[::-1]))
    assert shown(found, "browser", "label") == [(str(at),) for at in range(2000)]
    assert found["session"]["truncated"] is truncated


def test_more_entries_take_no_more_queries(hosted, model, monkeypatch):
    http, statements = hosted(auth=LocalOnly(), allow_private_hosts=["127.0.0.1"]), []
    http.platform, http.tenant_id = http.console.platform, DEFAULT_TENANT
    agent, read_rows = summing(http, model), Sql.rows
    monkeypatch.setattr(
        Sql, "rows", lambda sql, text, *values: statements.append(text) or read_rows(sql, text, *values)
    )

    def note(_connection, _cursor, text, *_):
        statements.append(text)

    def queries(id):
        timeline(http, "context", id)  # It loads what is kept in memory.
        counts = []
        for _ in range(3):  # The console's own upkeep asks now and then too.
            statements.clear()
            timeline(http, "context", id)
            counts.append(len(statements))
        return min(counts)

    event.listen(Engine, "before_cursor_execute", note)
    try:
        counts = []
        for many in (1, 4):
            for _ in range(many):
                done = run(http, agent)
                record(http, [("console", 0, "Hi"), ("rrweb", 0, {})], **links_of(done))
                send(http, trace := simple(attributes={"gen_ai.conversation.id": "chat"}))
            counts.append((queries(done["context_id"]), queries(f"trace-{trace.id}")))
    finally:
        event.remove(Engine, "before_cursor_execute", note)
    assert counts[0] == counts[1]


def test_the_example_in_the_manual(api, model):
    run(api, summing(api, model), "Add them")
    script = "\n".join(re.findall(r"```sh\n(.*?)```", (REPOSITORY / "docs/sessions.md").read_text(), re.DOTALL))
    script = script.replace("http://127.0.0.1:4318", api.server.url)
    script = script.replace("curl ", f"curl -H 'Authorization: Bearer {api.key}' ")
    done = subprocess.run(["sh", "-ec", script], env=api.server.env, capture_output=True, text=True, check=True)
    assert said(json.loads(done.stdout))[0] == ("user", "Add them")
