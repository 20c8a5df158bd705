import random
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import update

from pilothouse.core.database import DEFAULT_TENANT
from pilothouse.evaluations.models import StoredResult
from pilothouse.recordings.models import Recording
from pilothouse.recordings.storing import add_events, end_recording, open_recording
from pilothouse.runs.models import Conversation
from tests.support.agents import agent_named, connect, new_agent, run
from tests.support.model_server import Reply
from tests.support.processes import wait_for
from tests.support.replays import finished, last_words, new_suite, start_suite
from tests.support.spans import Trace, send, simple
from tests.support.suites import publish, result

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


def page(http, **query):
    reply = http.get("/api/sessions", params=query)
    assert reply.status_code == 200, reply.text
    return reply.json()


def titles(http, **query):
    found = page(http, **query)
    assert found["total"] == len(found["sessions"])
    return [row["title"] for row in found["sessions"]]


def conversation(http, agent):
    return http.post(f"/api/agents/{agent['id']}/conversations").json()["conversation"]["id"]


def said_in(chat, asked="Hello", **options):
    return simple(asked, attributes={"gen_ai.conversation.id": chat}, **options)


def answer_or_fail(prompt):
    return Reply(status=400) if last_words(prompt).startswith("Break") else Reply("Done.")


def test_each_source_is_listed_once_and_filtered(any_api, model):
    api = any_api
    connect(api, model)
    model.script = answer_or_fail
    desk, other = new_agent(api, "Desk"), new_agent(api, "Other")
    send(api, said_in("chat", "Reported"), simple("No conversation id"))
    pinned = conversation(api, desk)
    assert run(api, desk, "Break at once", context_id=pinned)["status"] == "failed"
    run(api, desk, "Try again", context_id=pinned)
    recorded = open_recording(api.platform, api.tenant_id, source="agent", agent_id=desk["id"], conversation_id=pinned)
    add_events(api.platform, api.tenant_id, recorded.id, [{"kind": "marker", "timestamp": 1, "data": {}}])
    run(api, other, "Fine")
    suite = new_suite(api, desk, [{"key": "good", "prompt": "Pass"}, {"key": "bad", "prompt": "Break"}])
    finished(api, replayed := start_suite(api, suite))
    publish(api, [result("elsewhere")])
    lone = open_recording(api.platform, api.tenant_id, source="agent", agent_id=other["id"])
    end_recording(api.platform, api.tenant_id, lone.id, "failed")

    rows = {row["title"]: row for row in page(api)["sessions"]}
    assert [title for title in rows if title not in ("Pass", "Break")] == [
        "Browser recording",
        "Fine",
        "Try again",
        "Reported",
    ]
    assert {title: (row["source"], row["kind"], row["outcome"]) for title, row in rows.items()} == {
        "Browser recording": ("agent", "recording", "failed"),
        "Pass": ("evaluation", "scenario_result", "passed"),
        "Break": ("evaluation", "scenario_result", "failed"),
        "Fine": ("dashboard", "context", None),
        "Try again": ("dashboard", "context", "failed"),
        "Reported": ("dashboard", "context", None),
    }
    assert [title for title, row in rows.items() if row["has_recording"]] == ["Try again"]
    assert (rows["Try again"]["id"], rows["Pass"]["message_count"]) == (pinned, 2)
    assert titles(api, source=" Dashboard", outcome="") == ["Fine", "Try again", "Reported"]
    assert titles(api, source="agent") == ["Browser recording"]
    assert titles(api, outcome="failed") == ["Browser recording", "Break", "Try again"]
    assert titles(api, agent_id=other["id"]) == ["Browser recording", "Fine"]
    assert titles(api, agent_id=desk["id"], outcome="passed") == ["Pass"]
    assert titles(api, agent_id="gone") == titles(api, user="me") == []

    review = f"{replayed}/results/{rows['Pass']['id']}/overruling"
    api.put(review, json={"passed": False}).raise_for_status()
    assert sorted(titles(api, source="evaluation", outcome="failed")) == ["Break", "Pass"]
    api.put(review, json={"passed": None}).raise_for_status()
    assert titles(api, outcome="passed") == ["Pass"]


def test_a_reported_conversation_follows_its_traces(any_api):
    api = any_api
    first, failed = said_in("a", "First", ago=90), said_in("a", "Second", ago=60, error="boom")
    late = Trace(ago=10)
    root = late.agent("desk", {"gen_ai.conversation.id": "a"})
    send(api, failed, said_in("b", "Between", ago=30, agent="sales"), late.chat("Third", "Yes", parent=root))
    send(api, first)
    assert titles(api) == ["Between", "Second"]
    send(api, root)
    newest = page(api)["sessions"][0]
    assert (newest["title"], newest["id"], newest["reported"]) == ("Third", f"trace-{first.id}", True)
    assert titles(api, outcome="failed") == ["Third"]
    wait_for(lambda: all(row["agent"] for row in page(api)["sessions"]))
    sales = page(api)["sessions"][1]["agent"]
    assert titles(api, agent_id=agent_named(api, sales["name"])["id"]) == ["Between"]

    key = api.post("/api/api_keys", json={"name": "runs", "scopes": ["runs:read"]}).json()["api_key"]["token"]
    assert api.get("/api/sessions", headers={"Authorization": f"Bearer {key}"}).json()["total"] == 0

    for trace in (failed, late):
        api.delete(f"/api/traces/{trace.id}").raise_for_status()
    assert (titles(api), titles(api, outcome="failed")) == (["Between", "First"], [])
    api.delete(f"/api/traces/{first.id}").raise_for_status()
    assert titles(api) == ["Between"]


def test_pages_neither_skip_nor_repeat_when_all_sources_tie(any_api, new_tenant, model):
    api, chance = any_api, random.Random(7)
    send(new_tenant(api.database), said_in("0"))
    connect(api, model)
    agent, moments = new_agent(api), [NOON, NOON + timedelta(microseconds=1), NOON + timedelta(days=1)]
    finished(api, start_suite(api, new_suite(api, agent, [{"key": f"k{n}", "prompt": "Hi"} for n in range(3)])))
    with api.platform.database.write(api.tenant_id) as session:
        session.execute(update(StoredResult).values(replayed_at=NOON))
        for at in chance.choices(moments, k=7):
            session.add(Conversation(agent_id=agent["id"], action_name="ask", last_activity_at=at))
            session.add(Recording(source="agent", last_activity_at=at))
    for number, at in enumerate(moments * 2):
        trace = Trace()
        trace.began_ns = int(at.timestamp()) * 10**9 + at.microsecond * 1000
        trace.agent("desk", {"gen_ai.conversation.id": str(number)})
        send(api, trace)

    whole = page(api, per_page=1000)["sessions"]
    times = [datetime.fromisoformat(row["last_activity_at"]) for row in whole]
    assert (len(whole), times) == (23, sorted(times, reverse=True))
    for size in (1, 4):
        pages = [page(api, per_page=size)]
        while pages[-1]["has_more"]:
            pages.append(page(api, per_page=size, before=pages[-1]["next_before"]))
        assert [row["id"] for each in pages for row in each["sessions"]] == [row["id"] for row in whole]
        assert ({each["total"] for each in pages}, pages[-1]["next_before"]) == ({23}, None)
    for bounds, expected in [
        ({"from": "2026-03-02"}, moments[2:]),
        ({"to": "2026-03-02"}, moments[:2]),
        ({"from": "2026-03-01T13:00:00+01:00", "to": "2026-03-01T12:00:00.000001"}, moments[:1]),
        ({"minutes": 5}, []),
    ]:
        assert page(api, per_page=1, **bounds)["total"] == sum(map(times.count, expected))


@pytest.mark.slow
def test_me_is_whom_the_runs_acted_for(hosted, model):
    http = hosted(auth=lambda request: {"id": request.headers.get("x-user", "ann")}, allow_private_hosts=["127.0.0.1"])
    connect(http, model)
    agent = new_agent(http)
    shared = conversation(http, agent)
    for user, prompt, context in [("ann", "Ann's", None), ("ann", "Hi", shared), ("bob", "Shared", shared)]:
        http.headers["x-user"] = user
        run(http, agent, prompt, context_id=context)
    finished(http, start_suite(http, new_suite(http, agent, [{"key": "one", "prompt": "Bob's replay"}])))
    open_recording(http.console.platform, DEFAULT_TENANT, source="agent", actor_id="cy")

    for user, own in {
        "ann": ["Shared", "Ann's"],
        "bob": ["Bob's replay", "Shared"],
        "cy": ["Browser recording"],
    }.items():
        http.headers["x-user"] = user
        assert titles(http, user="me") == own


def test_the_count_stops_and_says_so(api):
    with api.platform.database.write(api.tenant_id) as session:
        rows = [{"tenant_id": api.tenant_id, "source": "agent", "status": "completed"}] * 10_000
        session.connection().execute(Recording.__table__.insert(), rows)
    assert [(found := page(api))["total"], found["total_is_capped"], len(found["sessions"])] == [10_000, False, 25]
    send(api, said_in("one more"))
    found = page(api, per_page=101)
    assert [found["total"], found["total_is_capped"], len(found["sessions"])] == [10_000, True, 100]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("source", ["browser"]),
        ("outcome", ["errored"]),
        ("user", ["42"]),
        ("from", ["yesterday", "2026", "2026-02-30", "0001-01-01T00:00:00+05:00"]),
        ("to", ["1772366400"]),
        ("before", ["2026-03-01", "999999999999999999-c-a", "5-t-zz"]),
        ("per_page", ["0", "many"]),
    ],
)
def test_a_value_that_cannot_be_read_is_refused_by_name(api, name, values):
    for value in values:
        reply = api.get("/api/sessions", params={name: value})
        assert (reply.status_code, name in reply.json()["error"]) == (422, True), reply.text
