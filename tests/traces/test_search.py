import json
import random
from datetime import UTC, datetime, timedelta

import pytest

from pilothouse import LocalOnly
from pilothouse.traces.store import index_sqlite
from tests.support.spans import Trace, listed, page, read, send, simple

TEXTS = {
    "order": "Where is order ORD-1042? Mail sam.lee@example.com",
    "cafe": "Le CAFÉ de Łódź, Straße 5 — İstanbul 🙂",
    "cjk": "我想查询订单状态。東京タワーはどこ",
    "arabic": "مَرْحَبًا بالعالم",
    "hindi": "मेरा ऑर्डर कहाँ है",
    "thai": "สถานะคำสั่งซื้อ",
    "near": "ord is not 1042, and orders AND refunds are NEAR",
    "path": "I can't open C:\\Users\\tom\\reports",
    "long": "x" * 3000,
}


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("order", "order"),
        ("ORDER where", "order"),
        ("orde", ""),
        ("orde*", "order near"),
        ("ORD-1042", "order"),
        ("ord 1042", "order near"),
        ('"where is order"', "order"),
        ("“where is ord”*", "order"),
        ('"order where"', ""),
        ('"com answer"', ""),
        ("sam.lee@example.com", "order"),
        ("cafe lodz STRASSE istanbul", "cafe"),
        ("cafe\u0301", "cafe"),
        ("🙂", "cafe"),
        ("订单", "cjk"),
        ("单订", ""),
        ("询", "cjk"),
        ("タワー", "cjk"),
        ("مرحبا", "arabic"),
        ("ऑर्डर", "hindi"),
        ("คำสั่ง", "thai"),
        ('AND NEAR( "refunds', "near"),
        ("tom\\reports", "path"),
        ("ﾀﾜｰ", "cjk"),
        ("x" * 1999, ""),
        ("x" * 1999 + "*", "long"),
        ("?? ^: \0 § \\ ' &|!", ""),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_what_a_query_finds(any_api, query, names):
    traces = {name: simple(text, "Answer") for name, text in TEXTS.items()}
    send(any_api, *traces.values())
    assert set(listed(any_api, q=query)) == {traces[name].id for name in names.split()}


def test_terms_may_lie_in_different_spans_and_requests_and_behind_escapes(any_api):
    trace, other = Trace(), simple("alpha")
    send(any_api, other, trace.chat("alpha", "beta"))
    send(
        any_api, trace.tool(arguments=json.dumps({"q": "订单\nدفع"}), result=json.dumps(json.dumps({"a": "x\nomega"})))
    )
    send(
        any_api, trace.span("root", error="Gamma", events=[("exception", {"exception.message": "no " * 9000 + "end"})])
    )
    assert listed(any_api, q="alpha beta 订单 دفع omega gamma end") == [trace.id]
    assert listed(any_api, q="role parts content") == []


def test_an_id_or_its_beginning_finds_the_trace(any_api):
    trace = simple(ago=20)
    mention = simple(f"See {trace.id[:8]}", ago=40)
    send(any_api, trace, mention)
    assert listed(any_api, q=trace.id.upper()) == [trace.id]
    assert listed(any_api, q=trace.id[:8]) == [trace.id, mention.id]
    assert read(any_api, trace.id[:8])["trace_id"] == trace.id
    assert any_api.get(f"/api/traces/{trace.id[:7]}").status_code == 404


def test_each_filter(any_api):
    wanted = Trace(ago=7200)
    attributes = {"user.id": "u-7", "session.id": "s-7", "pilothouse.source": "judge", "agent.action": "renew"}
    root = wanted.agent(
        "loans", attributes | {"plan": "pro", "seats": 3, "on": True, "tags": ["a", "b"]}, took=50, error="x"
    )
    wanted.chat(parent=root)
    wanted.chat(model="o3", tokens=(9000, 0), parent=root, at=2)
    wanted.tool("renew", parent=root, at=4, error="No")
    resource = {"service.name": "library", "deployment.environment": "staging", "service.version": "v2", "zone": "eu"}
    other, health = simple(), Trace()
    health.span("GET /healthz")
    send(any_api, wanted, resource=resource)
    send(any_api, other, health)
    hour_ago = (datetime.now(UTC) - timedelta(hours=1)).isoformat()
    filters = {"agent": "loans", "action": "renew", "status": "error", "error_class": "tool error", "model": "o3"}
    filters |= {"tool": "renew", "service": "library", "environment": "staging", "release": "v2", "source": "judge"}
    filters |= {"user": "u-7", "conversation": "s-7", "min_duration_ms": 50_000, "min_tokens": 9110, "until": hour_ago}
    filters |= {"with_tools": True}
    filters |= {"attr.plan": "pro", "attr.seats": 3, "attr.on": "true", "attr.tags": "b", "attr.zone": "eu"}
    for name, value in (filters | {"trace_id": wanted.id}).items():
        assert listed(any_api, **{name: value}) == [wanted.id], name
    assert listed(any_api, **filters) == [wanted.id]
    for name, value in {
        "status": "ok",
        "minutes": 60,
        "since": hour_ago,
        "max_tokens": 9109,
        "max_duration_ms": 2000,
    }.items():
        assert set(listed(any_api, **{name: value})) == {other.id, health.id}, name
    assert listed(any_api, runs_only=True, source="app,workbench") == [other.id]
    assert listed(any_api, agent="shop") == [health.id]
    assert listed(any_api, **{"attr.plan": "Pro"}) == []
    facets = any_api.get("/api/traces/facets").json()
    assert (facets["agents"], facets["models"], facets["tools"]) == (["desk", "loans"], ["gpt-4o", "o3"], ["renew"])


@pytest.mark.parametrize("params", [{"before": "soon"}, {"status": "bad"}, {"score.x": "nan"}, {"attr.a": "x" * 300}])
def test_a_filter_that_cannot_be_meant_is_refused(api, params):
    assert api.get("/api/traces", params=params).status_code == 422


@pytest.mark.parametrize("seed", range(3))
def test_paging_gives_what_a_scan_would_newest_first(any_api, seed):
    """Children come first, some long after their trace began, and many traces begin in the same instant."""
    rng, words = random.Random(seed), {"common": 0.9, "usual": 0.5, "rare": 0.04}
    traces, held, base = [], {}, Trace().began_ns
    for _ in range(400):
        trace = Trace()
        trace.began_ns = base - rng.choice([86_400, rng.randrange(400_000)]) * 10**9
        late = rng.choice([0, 5, 3000, 200_000])
        root = trace.agent(took=late + 1)
        held[trace.id] = {word for word, share in words.items() if rng.random() < share}
        for word in held[trace.id]:
            trace.chat(word, parent=root, at=late)
        traces.append(trace)
    for place in (3, 2, 1, 0):
        send(any_api, *(trace.spans[place] for trace in traces if place < len(trace.spans)))
    began = {trace.id: trace.began_ns for trace in traces}
    until = datetime.fromtimestamp(base / 1e9 - 90_000.5, UTC)
    for query in ("", "common", "common usual", "rare common", "usu* rare common"):
        for bound in ({}, {"until": until.isoformat()}):
            found, cursor = [], {}
            while cursor is not None:
                reply = page(any_api, q=query, per_page=7 if "rare" in query else 60, **bound, **cursor)
                found += [row["trace_id"] for row in reply["traces"]]
                cursor = reply["next_before"] and {"before": reply["next_before"]}
            terms = set(query.replace("usu*", "usual").split())
            expected = [id for id in held if terms <= held[id] and (not bound or began[id] < until.timestamp() * 1e9)]
            assert sorted(found) == sorted(expected)
            assert [began[id] for id in found] == sorted((began[id] for id in found), reverse=True)


def test_a_search_of_one_day_reads_only_that_day_from_the_index(hosted, monkeypatch):
    api, newest, read_from_index = hosted(auth=LocalOnly()), index_sqlite._Finder.newest, []

    def watched(*arguments):
        read_from_index.extend(ids := newest(*arguments))
        return ids

    monkeypatch.setattr(index_sqlite._Finder, "newest", watched)
    send(api, *(simple(ago=(day + 0.5) * 86_400) for day in range(30) for _ in range(10)))
    since, until = ((datetime.now(UTC) - timedelta(days=days)).isoformat() for days in (11, 10))
    assert len(listed(api, q="hello", since=since, until=until)) == len(read_from_index) == 10
