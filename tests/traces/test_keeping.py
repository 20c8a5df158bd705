"""Scores, export, deletion, retention and the space that traces take."""

import json
import random
import string
import uuid
from datetime import timedelta

import pytest

from pilothouse import KeysOnly
from pilothouse.traces.ingest import ingest_otlp
from pilothouse.traces.reading import list_traces
from pilothouse.traces.schemas import TraceQuery
from tests.support.processes import wait_for
from tests.support.spans import (
    Trace,
    listed,
    metrics,
    page,
    read,
    request_bytes,
    request_json,
    send,
    simple,
    stored,
    turn,
)


def score(api, trace, **body):
    return api.post(f"/api/traces/{trace.id}/scores", json=body)


def prose(rng, words):
    return " ".join("".join(rng.choices(string.ascii_lowercase, k=7)) for _ in range(words))


def disk(server):
    return sum(file.stat().st_size for file in server.data_dir.glob("pilothouse.*.db*") if "job" not in file.name)


def test_thumbs_and_notes_even_before_the_trace(any_api):
    liked, disliked, plain = simple(), simple(), simple()
    assert score(any_api, liked, name="feedback", value=0).status_code == 201
    send(any_api, liked, disliked, plain)
    changed_mind = score(any_api, liked, name="feedback", value=1).json()["score"]
    score(any_api, disliked, name="feedback", value=0, comment="Wrong order\0")
    score(any_api, plain, name="tone", value=0.5)
    assert listed(any_api, feedback=1) == [liked.id]
    assert listed(any_api, feedback=0) == listed(any_api, noted=True, q="hello") == [disliked.id]
    assert listed(any_api, **{"score.tone": 0.5}) == [plain.id]
    assert [(row["feedback"], row["note"]) for row in page(any_api, noted=True)["traces"]] == [(0, "Wrong order␀")]
    assert any_api.delete(f"/api/traces/{liked.id}/scores/{changed_mind['id']}").status_code == 204
    assert [(each["value"], each["author"]) for each in read(any_api, liked)["scores"]] == [(0, "tests")]


@pytest.mark.parametrize("body", [{"name": "feedback", "value": 5}, {"name": "tone"}, {"name": " ", "value": 1}])
def test_a_score_must_say_something(api, body):
    assert score(api, simple(), **body).status_code == 422


def test_an_early_score_waits_for_its_own_trace_however_the_id_is_spelled(any_api):
    def arrive(trace_id):
        any_api.post("/api/traces", json={"traces": [{"trace_id": trace_id, "timestamp": "2027-01-01"}]})

    as_uuid, sent_as_hex = str(uuid.uuid4()), uuid.uuid4()
    arrive("order-1000123")
    for scored, sent in (("order-10001",) * 2, (as_uuid, as_uuid), (str(sent_as_hex), sent_as_hex.hex)):
        any_api.post(f"/api/traces/{scored}/scores", json={"name": "feedback", "value": 1})
        arrive(sent)
    assert set(listed(any_api, feedback=1)) == {"order-10001", as_uuid, sent_as_hex.hex}


def test_an_agent_forgets_the_instructions_of_a_deleted_trace(api):
    def instructions():
        return [agent["instructions"] for agent in api.get("/api/agents").json()["agents"]]

    send(api, trace := simple([turn("system", "The patient is number 7")]))
    wait_for(lambda: instructions() == ["The patient is number 7"])
    api.delete(f"/api/traces/{trace.id}")
    assert instructions() == [None]


def test_an_export_reads_back_the_same_in_another_console(any_api, new_tenant):
    traces, other = (
        [simple("Exported", attributes={"n": [1.5, True], "m": {"k": "v"}}) for _ in range(250)],
        new_tenant(),
    )
    send(any_api, simple("Left out"), *traces)
    export = any_api.get("/api/traces/export", params={"q": "exported", "format": "otlp"})
    assert "attachment" in export.headers["content-disposition"]
    assert other.post("/v1/traces", json=export.json()).json() == {}
    lines = [sorted(api.get("/api/traces/export?q=exported").iter_lines()) for api in (any_api, other)]
    assert (len(lines[0]), lines[0]) == (250, lines[1])
    assert read(any_api, traces[0]) in map(json.loads, lines[0])


def test_deleting_leaves_nothing_behind_and_spares_the_neighbours(any_api):
    doomed, kept = simple("Private matter", agent="gone"), simple("Public matter")
    send(any_api, doomed.spans[1], kept)
    send(any_api, doomed.spans[0])
    score(any_api, doomed, name="feedback", value=1)
    assert metrics(any_api)["totals"]["requests"] == 2
    assert any_api.delete(f"/api/traces/{doomed.id}").status_code == 204
    assert any_api.delete(f"/api/traces/{doomed.id}").status_code == 404
    assert listed(any_api, q="matter") == listed(any_api) == [kept.id]
    assert read(any_api, kept)["messages"][0]["content"] == "Public matter"
    assert [row["name"] for row in metrics(any_api)["agents"]] == any_api.get("/api/traces/facets").json()["agents"]
    send(any_api, doomed.spans[0])
    assert (read(any_api, doomed)["scores"], listed(any_api, q="private")) == ([], [])


def test_deleting_by_filter_needs_a_real_filter(api):
    send(api, simple(agent="kept"), *(simple() for _ in range(1001)))
    for params in (
        {},
        {"q": " * "},
        {"agnet": "desk"},
        {"agent": ""},
        {"source": "all"},
        {"user": "", "agent": "desk"},
    ):
        assert api.delete("/api/traces", params=params).status_code == 422
    assert api.get("/api/traces/export?usr=7").status_code == 422
    assert [api.delete("/api/traces?agent=desk").json() for _ in range(2)] == [
        {"deleted": 1000, "more": True},
        {"deleted": 1, "more": False},
    ]
    assert api.delete("/api/traces?all=true").json() == {"deleted": 1, "more": False}


def test_deleting_everything_takes_the_logs_and_scores_whose_spans_never_came(any_api):
    trace = Trace()
    span = trace.chat()
    record = {"traceId": trace.id, "spanId": span["spanId"], "timeUnixNano": span["startTimeUnixNano"]}
    record |= {"eventName": "gen_ai.user.message", "body": {"stringValue": "Private matter"}}
    any_api.post("/v1/logs", json={"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]})
    scored = simple()
    score(any_api, scored, name="feedback", value=1)
    any_api.delete("/api/traces?all=true").raise_for_status()
    assert (stored(any_api, trace)["messages"], stored(any_api, scored)["scores"]) == ([], [])


def test_ingest_and_pages_answer_while_an_export_of_20000_spans_is_under_way(any_api):
    for _ in range(10):
        trace = Trace()
        for _ in range(2000):
            trace.span("step", {"note": "x" * 1000})
        any_api.post("/v1/traces", json=request_json(trace.spans)).raise_for_status()
    with any_api.stream("GET", "/api/traces/export") as export:
        lines = export.iter_lines()
        first = next(lines)
        assert stored(any_api, simple(ago=0))["span_count"] == 2
        assert metrics(any_api)["totals"]["requests"] == 1
        assert sum(len(json.loads(line)["spans"]) for line in [first, *lines]) == 20_000


def test_retention_on_postgres_goes_by_each_tenants_own_age(new_console, postgres_url):
    ages = {"brief": timedelta(days=1), "patient": None}
    options = {"database_url": postgres_url(), "multi_tenant": True, "trace_retention": ages.get}
    console = new_console(auth=KeysOnly(), **options)
    callers = [console.platform.own_caller(tenant_id) for tenant_id in ages]
    for caller in callers:
        ingest_otlp(console.traces, caller, request_bytes(simple().spans + simple(ago=3 * 86_400).spans))
    console.close()
    wait_for(lambda: [len(list_traces(console.traces, c, TraceQuery(q="hello"))["traces"]) for c in callers] == [1, 2])


@pytest.mark.slow
def test_retention_is_off_until_set_and_then_gives_the_space_back(serve):
    rng, server, fresh = random.Random(1), serve(), simple("Fresh")
    with server.client() as api:
        for _ in range(6):
            send(api, *(simple(prose(rng, 600), ago=40 * 86_400) for _ in range(250)))
        send(api, fresh)
    server.restart()
    before = disk(server)
    with server.client() as api:
        assert len(listed(api)) == 50
    server.env["PILOTHOUSE_TRACE_RETENTION"] = "30d"
    server.restart()
    wait_for(lambda: disk(server) < before / 15)
    with server.client() as api:
        assert listed(api) == listed(api, q="fresh") == [fresh.id]


@pytest.mark.slow
@pytest.mark.parametrize("dialect", ["json", "flat", "events"])
def test_a_history_sent_again_with_each_call_is_stored_once(serve, dialect):
    rng, server, trace, history = random.Random(2), serve(), Trace(ago=500), []
    server.restart()
    before = disk(server)
    with server.client() as api:
        for call in range(100):
            history += [("user", prose(rng, rng.choice([10, 200]))), ("assistant", prose(rng, 100))]
            *asked, (_, answer) = history
            if dialect == "json":
                span = trace.chat([turn(*each) for each in asked], answer, at=call)
            elif dialect == "flat":
                fields = [zip(("role", "content"), each, strict=True) for each in asked]
                flat = {f"llm.input_messages.{n}.message.{k}": v for n, each in enumerate(fields) for k, v in each}
                span = trace.chat(None, answer, attributes=flat, at=call)
            else:
                events = [(f"gen_ai.{role}.message", {"content": text}) for role, text in asked]
                span = trace.chat(None, answer, events=events, at=call)
            send(api, span)
        assert [(each["role"], each["content"]) for each in read(api, trace, attributes=False)["messages"]] == history
    server.restart()
    # Random words do not compress, and each is new to the index.
    assert disk(server) - before < 7 * sum(len(text) for _, text in history)


def test_a_list_never_loads_bodies(api):
    trace = simple("word " * 1_000_000)
    assert len(stored(api, trace)["messages"][0]["content"]) == 5_000_000
    assert len(api.get("/api/traces").content) < 2000
