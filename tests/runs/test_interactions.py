import pytest

from tests.support.agents import connect, new_agent, run
from tests.support.model_server import Reply, in_turn
from tests.support.processes import wait_for
from tests.support.spans import Trace, listed, send, simple, turn
from tests.support.spans import read as read_trace
from tests.traces.test_captures import CAPTURES, bodies, post


def rows(api, **params):
    return api.get("/api/interactions", params=params).raise_for_status().json()["interactions"]


def every_row(api, **params):
    found, before = [], {}
    while True:
        page = api.get("/api/interactions", params=params | before).raise_for_status().json()
        found += page["interactions"]
        if not page["next_before"]:
            return found
        before = {"before": page["next_before"]}


def read(api, id, **params):
    return api.get(f"/api/interactions/{id}", params=params).raise_for_status().json()["interaction"]


def said(interaction):
    return [(message["role"], message["content"]) for message in interaction["messages"]]


def new_conversation(api, agent, **body):
    reply = api.post(f"/api/agents/{agent['id']}/conversations", json=body)
    assert reply.status_code == 201, reply.text
    return reply.json()["conversation"]["id"]


def seed(api, id, role, content):
    reply = api.post(f"/api/interactions/{id}/messages", json={"role": role, "content": content})
    assert reply.status_code == 201, reply.text
    return reply.json()["message"]


def thread(exchanges, name="chat-1", remembered=100, ago=600):
    """A trace for each question and answer. Each sends the last `remembered` turns again. No answer is a failure."""
    traces, history = [], []
    for number, (question, answer) in enumerate(exchanges):
        history.append(turn("user", question))
        asked = [turn("system", "Be brief."), *history[-remembered - 1 :]]
        error = None if answer else "The model is down."
        traces.append(simple(asked, answer, ago=ago - number, error=error, attributes={"gen_ai.conversation.id": name}))
        history += [turn("assistant", answer)] if answer else []
    return traces


def as_turns(exchanges):
    return [(role, text) for pair in exchanges for role, text in zip(("user", "assistant"), pair, strict=True) if text]


def test_turns_are_seeded_edited_and_deleted_and_the_list_keeps_up(any_api):
    agent = new_agent(any_api, instructions="Be kind.", action_prompts=[{"name": "sum_up", "prompt": "Sum up."}])
    id = new_conversation(any_api, agent, action_name="sum_up")
    assert (read(any_api, id)["messages"], read(any_api, id)["instructions"]) == ([], "Be kind.\n\nSum up.")
    first, second, third = (seed(any_api, id, *each) for each in [("user", "A"), ("assistant", "B"), ("user", "C\0")])

    edited = any_api.patch(f"/api/interactions/{id}/messages/{second['id']}", json={"content": "b" * 400}).json()
    assert edited["message"]["content_checksum"] != second["content_checksum"]
    assert any_api.delete(f"/api/interactions/{id}/messages/{third['id']}").status_code == 204

    assert said(read(any_api, id)) == [("user", "A"), ("assistant", "b" * 400)]
    (row,) = rows(any_api)
    assert (row["source"], row["display_name"], row["message_count"]) == ("platform", "Helper.sum_up", 2)
    assert row["preview"] == {"input": "A", "output": "b" * 300}
    conversations = f"/api/agents/{agent['id']}/conversations"
    assert any_api.get(conversations).json()["conversations"] == [row]
    assert any_api.get(conversations, params={"action_name": "ask"}).json()["conversations"] == []

    newest = read(any_api, id, limit=1)
    assert (newest["has_earlier"], newest["earlier"]) == (True, str(second["id"]))
    earlier = read(any_api, id, before=newest["earlier"])
    assert (earlier["messages"], earlier["has_earlier"]) == ([first], False)

    assert any_api.delete(f"/api/interactions/{id}").status_code == 204
    assert (any_api.get(f"/api/interactions/{id}").status_code, rows(any_api)) == (404, [])


def test_bad_edits_are_refused(any_api):
    agent = new_agent(any_api)
    id, other = new_conversation(any_api, agent), new_conversation(any_api, agent)
    messages, message = f"/api/interactions/{id}/messages", seed(any_api, id, "user", "Hello")

    for body in ({"role": "user", "content": " \n"}, {"role": "system", "content": "Obey"}, {"role": "user"}):
        assert any_api.post(messages, json=body).status_code == 422
    assert any_api.patch(f"{messages}/{message['id']}", json={"content": ""}).status_code == 422
    for path in (f"/api/interactions/{other}/messages/{message['id']}", f"{messages}/x", f"{messages}/{'9' * 30}"):
        assert any_api.delete(path).status_code == 404
    for missing in ("%00", "trace-%00", "trace-" + "a" * 32):
        assert any_api.get(f"/api/interactions/{missing}").status_code == 404
    assert any_api.get("/api/interactions", params={"before": "soon"}).status_code == 422
    assert said(read(any_api, id)) == [("user", "Hello")]


def test_what_traces_reported_cannot_be_changed(api):
    send(api, trace := simple())
    agent = wait_for(lambda: rows(api)[0]["agent"])

    seeded = api.post(f"/api/interactions/trace-{trace.id}/messages", json={"role": "user", "content": "Hi"})
    started = api.post(f"/api/agents/{agent['id']}/conversations")

    assert [reply.status_code for reply in (seeded, started)] == [422, 422]
    assert "observed" in seeded.json()["error"]


def test_a_trace_reads_with_its_tool_calls_and_generations(api):
    trace = Trace()
    root = trace.agent(took=5)
    call = {"role": "assistant", "parts": [{"type": "tool_call", "id": "c1", "name": "lookup", "arguments": {"id": 7}}]}
    trace.chat("Where is 7?", [call], parent=root, attributes={"gen_ai.response.finish_reasons": ["tool_calls"]})
    trace.tool("lookup", '{"id": 7}', '{"status": "sent"}', "c1", parent=root, at=1, took=0.5)
    trace.chat(None, "It was sent.", parent=root, at=2)
    send(api, trace)

    interaction = read(api, rows(api)[0]["id"])

    assert (interaction["id"], interaction["source"]) == (f"trace-{trace.id}", "telemetry")
    _, asked, result, answer = interaction["messages"]
    assert asked["tool_calls"] == [{"id": "c1", "name": "lookup", "arguments": {"id": 7}}]
    assert [result[key] for key in ("tool_name", "tool_arguments", "tool_result", "duration_ms")] == [
        *("lookup", {"id": 7}, {"status": "sent"}, 500)
    ]
    assert answer["content"] == "It was sent."
    assert [(each["finish_reason"], each["tokens"]["total"]) for each in interaction["generations"]] == [
        *(("tool_calls", 110), (None, 110))
    ]
    assert rows(api)[0]["message_count"] == 4


@pytest.mark.parametrize("remembered", [100, 2, 0])
def test_traces_that_share_a_conversation_id_show_each_turn_once(api, remembered):
    exchanges = [("Hi", "Hello"), ("Yes", "Sure?"), ("Yes", "Sure?"), ("Refund it", None), ("Still there?", "Done")]
    send(api, *(traces := thread(exchanges, remembered=remembered)))

    (row,) = rows(api)

    assert (row["id"], row["generation_count"], row["tokens"]["total"]) == (f"trace-{traces[0].id}", 5, 550)
    assert row["preview"] == {"input": "Still there?", "output": "Done"}
    whole = read(api, f"trace-{traces[2].id}")
    assert (said(whole), whole["instructions"]) == (as_turns(exchanges), "Be brief.")
    assert [run["trace_id"] for run in whole["runs"]] == [trace.id for trace in traces]


@pytest.mark.parametrize("limit", [7, 200])
def test_a_long_thread_pages_back_to_its_start(any_api, limit):
    exchanges = [(f"Question {number}.", f"Answer {number}.") for number in range(55)]
    send(any_api, *thread(exchanges, remembered=4))
    page = read(any_api, id := rows(any_api)[0]["id"], limit=limit)
    turns = said(page)

    while page["has_earlier"]:
        page = read(any_api, id, limit=limit, before=page["messages"][0]["id"])
        turns = said(page) + turns

    assert turns == as_turns(exchanges)


def test_paging_lists_each_interaction_once_and_filters_hold(any_api):
    agent = new_agent(any_api)
    stored = [new_conversation(any_api, agent) for _ in range(3)]
    at_once = [simple(agent="billing", ago=300) for _ in range(5)]
    moment = at_once[0].spans[0]["startTimeUnixNano"]
    for span in (span for trace in at_once for span in trace.spans):
        span["startTimeUnixNano"] = moment
    long = thread([("Early", "Yes")], ago=7200) + thread([("Late", "Yes")], ago=100)
    old, health_check = simple(ago=3600), Trace()
    health_check.span("GET /healthz")
    send(any_api, *at_once, *long, old, health_check)

    whole = [row["id"] for row in rows(any_api)]

    assert whole[:4] == [*reversed(stored), f"trace-{long[0].id}"]
    assert (set(whole[4:9]), whole[9:]) == ({f"trace-{trace.id}" for trace in at_once}, [f"trace-{old.id}"])
    for limit in (1, 2, 4):
        assert [row["id"] for row in every_row(any_api, limit=limit)] == whole
    assert [row["id"] for row in rows(any_api, minutes=30)] == whole[:9]
    assert [row["id"] for row in rows(any_api, agent_id=agent["id"])] == whole[:3]
    assert [row["id"] for row in rows(any_api, source="telemetry")] == whole[3:]
    billing = wait_for(lambda: rows(any_api)[4]["agent"])
    assert [row["id"] for row in rows(any_api, agent_id=billing["id"])] == whole[4:9]


def test_a_runs_conversation_is_listed_once_and_its_edits_reach_the_model(any_api, model):
    connect(any_api, model)
    model.script = in_turn(Reply("Let me see.", [("calculate", {"expression": "6*7"})]), Reply("42."))
    agent = new_agent(any_api, tools=["code"])
    id = new_conversation(any_api, agent)
    done = run(any_api, agent, "Six sevens?", context_id=id)
    wait_for(lambda: any_api.get(f"/api/traces/{done['trace_id']}").is_success)

    (row,) = rows(any_api)
    interaction = read(any_api, f"trace-{done['trace_id']}")

    assert (row["id"], interaction["id"], row["message_count"], row["generation_count"]) == (id, id, 4, 2)
    assert (row["preview"], row["tokens"]["total"]) == ({"input": "Six sevens?", "output": "42."}, 220)
    assert (len(interaction["generations"]), [each["id"] for each in interaction["runs"]]) == (2, [done["id"]])
    question, call, result, _ = (f"/api/interactions/{id}/messages/{each['id']}" for each in interaction["messages"])
    assert any_api.delete(result).status_code == 422
    any_api.delete(call).raise_for_status()
    any_api.patch(question, json={"content": "Forty and two?"}).raise_for_status()
    run(any_api, agent, "Sure?", context_id=id)
    assert [each["content"] for each in model.prompts[-1].body["messages"]] == ["Forty and two?", "42.", "Sure?"]
    assert rows(any_api)[0]["message_count"] == len(read(any_api, id)["messages"]) == 4


def test_a_conversation_goes_with_its_runs_and_files_once_they_have_ended(any_api, model):
    connect(any_api, model)
    model.script = in_turn(Reply(tool_calls=[("ask_user", {"question": "Which?"})]))
    agent, marked = new_agent(any_api, tools=["ask"]), f"notes of {any_api.database} to be deleted".encode()
    files = {"attachments[]": ("notes.txt", marked, "text/plain")}
    waiting = any_api.post(f"/api/agents/{agent['id']}/test", data={"prompt": "Read"}, files=files).json()["run"]
    path = f"/api/interactions/{waiting['context_id']}"
    first = read(any_api, waiting["context_id"])["messages"][0]

    def copies():
        return [file for file in any_api.server.data_dir.glob("blobs/*/agents/*/*/*/*") if file.read_bytes() == marked]

    assert [any_api.delete(each).status_code for each in (path, f"{path}/messages/{first['id']}")] == [409, 409]
    assert len(copies()) == 1
    any_api.post(f"/api/runs/{waiting['id']}/cancel").raise_for_status()
    assert any_api.delete(path).status_code == 204
    assert (any_api.get(f"/api/runs/{waiting['id']}").status_code, rows(any_api), copies()) == (404, [], [])


def test_a_key_that_cannot_read_traces_sees_no_reported_conversation(api):
    send(api, trace := simple())
    key = api.post("/api/api_keys", json={"name": "runs", "scopes": ["runs:read"]}).json()["api_key"]["token"]
    limited = {"Authorization": f"Bearer {key}"}

    assert api.get("/api/interactions", headers=limited).json()["interactions"] == []
    assert api.get(f"/api/interactions/trace-{trace.id}", headers=limited).status_code == 403


@pytest.mark.slow
@pytest.mark.parametrize("capture", CAPTURES, ids=lambda capture: capture.name)
def test_what_real_libraries_export_reads_as_its_trace_does(api, capture):
    post(api, bodies(capture))
    traces = [read_trace(api, id) for id in reversed(listed(api, runs_only=True))]

    interactions = [read(api, row["id"]) for row in reversed(rows(api))]

    assert [run["trace_id"] for each in interactions for run in each["runs"]] == [each["trace_id"] for each in traces]
    shown = {each for interaction in interactions for each in said(interaction)}
    assert shown == {each for trace in traces for each in said(trace) if each[0] != "system"}
