import math
import random
import threading
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from pilothouse.traces.store import measures
from tests.support.processes import wait_for
from tests.support.spans import Trace, listed, metrics, page, send, simple, stored

HOUR, DAY = 3600, 86_400


def nearest_rank(values, rank):
    return sorted(values)[math.ceil(len(values) * rank / 100) - 1] if values else None


def traffic(rng, count):
    for _ in range(count):
        trace = Trace(ago=rng.uniform(60, 20 * HOUR))
        took, failure = rng.randint(2, 60) / 2, rng.choice([None] * 6 + ["429", "timeout"])
        root = trace.agent(rng.choice("abc"), {"agent.action": rng.choice("xy")}, took=took, error=failure)
        trace.tool(rng.choice("st"), parent=root, took=0.25, error=rng.choice([None, None, "No"]))
        trace.chat(model=rng.choice(["gpt-4o", "o3"]), tokens=(rng.randrange(1, 900), 7), parent=root, at=0.5, took=0.5)
        yield trace


def test_the_report_agrees_with_the_traces_and_is_the_same_on_both_databases(new_tenant):
    traces = list(traffic(random.Random(5), 400))
    apis = [new_tenant("sqlite"), new_tenant("postgres")]
    for api in apis:
        send(api, *(span for trace in traces for span in trace.spans[1:]))
        metrics(api)
        send(api, *traces)
    report, other = map(metrics, apis)
    for key in ("totals", "agents", "models", "actions", "tools", "errors_by_type"):
        assert report[key] == other[key]

    rows, totals = page(apis[0], per_page=500)["traces"], report["totals"]
    durations = [row["duration_ms"] for row in rows]
    assert [totals[f"p{rank}_ms"] for rank in (50, 95, 99)] == [nearest_rank(durations, rank) for rank in (50, 95, 99)]
    assert totals["cost"] == pytest.approx(sum(row["cost"] for row in rows))
    assert (totals["requests"], totals["tool_errors"]) == (400, sum(row["tool_errors"] for row in rows))
    for key in ("requests", "errors", "tokens_in", "tokens_out", "cost", "tool_calls", "tool_errors"):
        assert totals[key] == pytest.approx(sum(bucket[key] for bucket in report["series"]))

    by_bucket, by_agent, by_action = defaultdict(list), defaultdict(list), defaultdict(list)
    for row in rows:
        by_bucket[datetime.fromisoformat(row["timestamp"]).timestamp() // 900].append(row)
        by_agent[row["agent"]].append(row["duration_ms"])
        by_action[f"{row['agent']}#{row['action']}"].append(row["duration_ms"])
    for bucket in report["series"]:
        held = by_bucket[datetime.fromisoformat(bucket["ts"]).timestamp() // 900]
        assert bucket["requests_by_agent"] == Counter(row["agent"] for row in held)
        assert bucket["p95_ms"] == nearest_rank([row["duration_ms"] for row in held], 95)
    assert {row["name"]: row["p95_ms"] for row in report["agents"]} == {
        name: nearest_rank(values, 95) for name, values in by_agent.items()
    }
    assert [row["p95_ms"] for row in report["actions"]] == sorted(
        (nearest_rank(values, 95) for values in by_action.values()), reverse=True
    )[:5]
    assert [row["avg_ms"] for row in report["tools"]] == [250, 250]


def test_an_agent_narrows_everything_but_the_list_to_choose_from(api):
    send(api, simple(agent="a", took=1), simple(agent="a", took=3), simple(agent="b", took=9, model="o3", error="429"))
    report = metrics(api, agent="a")
    assert [report["totals"][key] for key in ("requests", "errors", "p99_ms")] == [2, 0, 3000]
    assert ([row["name"] for row in report["agents"]], [row["model"] for row in report["models"]]) == (
        ["a"],
        ["gpt-4o"],
    )
    assert [row["name"] for row in report["all_agents"]] == ["a", "b"]
    assert [row["name"] for row in metrics(api, sort="longest")["agents"]] == ["b", "a"]
    assert metrics(api, agent="nobody")["totals"]["p50_ms"] is None


@pytest.mark.parametrize(
    ("params", "shape"),
    [
        ({}, ("24h", 900, 96)),
        ({"range": "1h", "hours": 5}, ("1h", 60, 60)),
        ({"range": "7d"}, ("7d", 7200, 84)),
        ({"range": "soon", "hours": 6}, ("custom", 300, 72)),
        ({"hours": 9999}, ("custom", 43_200, 60)),
        ({"hours": 0}, ("custom", 60, 60)),
    ],
)
def test_the_window_fixes_the_buckets(api, params, shape):
    report = metrics(api, **params)
    assert (report["range"], report["bucket_seconds"], len(report["series"])) == shape
    assert [row["count"] for row in report["errors_by_type"]] == [0] * 5
    assert set(report["deltas"].values()) == {None}


def test_deltas_compare_with_the_period_before(api):
    send(api, simple(ago=30 * HOUR, took=4), simple(ago=3 * DAY), simple(took=1), simple(took=1, error="x"))
    deltas = {"requests_pct": 100, "p50_pct": -75, "error_rate_pt": 50, "tokens_pct": 100, "cost_pct": 100}
    assert metrics(api)["deltas"] == deltas


def test_only_live_requests_count_unless_others_are_asked_for(api):
    health, nameless = Trace(), Trace()
    health.span("GET /healthz")
    nameless.chat()
    send(api, health, nameless, simple(attributes={"pilothouse.source": "evaluation"}))
    send(api, simple(), simple(), resource={"deployment.environment.name": "prod", "service.name": "api"})
    counts = [metrics(api, **params)["totals"]["requests"] for params in ({}, {"source": "all"}, {"service": "api"})]
    assert (counts, metrics(api)["environment"]) == ([3, 4, 2], "prod")
    assert [row["name"] for row in metrics(api)["agents"]] == ["desk", "shop"]
    assert api.get("/api/metrics?source=moon").status_code == 422


def test_markers_show_the_last_deploys_and_a_real_spike(any_api):
    for hours, release in enumerate(["v5", "v4", "v3", "v2"], 1):
        send(any_api, simple(ago=hours * HOUR), simple(), resource={"service.version": release})
    send(any_api, simple(ago=2 * DAY), resource={"service.version": "v4"})
    send(any_api, *(simple(ago=6 * HOUR, agent="loans", error="429") for _ in range(4)))
    assert [marker["label"] for marker in metrics(any_api)["markers"]] == ["v2 · desk", "v3 · desk", "v5 · desk"]

    send(any_api, simple(ago=6 * HOUR, error="timeout"))
    report = metrics(any_api)
    incident = report["markers"][-1]
    assert (incident["kind"], incident["label"]) == ("incident", "429 rate limit · loans")
    bar = {"since": incident["ts"], "until": report["series"][incident["bucket"] + 1]["ts"], "status": "error"}
    assert len(listed(any_api, **bar)) == 5


def test_a_late_root_moves_its_trace_to_the_bucket_where_it_began(any_api):
    trace = Trace(ago=5 * HOUR)
    root = trace.agent(took=4 * HOUR)
    send(any_api, trace.chat(parent=root, at=3 * HOUR))
    before = [bucket["ts"] for bucket in metrics(any_api)["series"] if bucket["requests"]]
    send(any_api, root)
    after = [bucket["ts"] for bucket in metrics(any_api)["series"] if bucket["requests"]]
    assert (len(after), after < before) == (1, True)


@pytest.mark.slow
def test_ingest_pages_and_live_updates_go_on_during_a_slow_statistics_query(hosted, database_url, monkeypatch):
    http, records_from = hosted(auth=lambda _: "ada", database_url=database_url), measures.records_from
    is_reading, may_end = threading.Event(), threading.Event()

    def slowly(*arguments):
        yield from records_from(*arguments)
        if not is_reading.is_set():
            is_reading.set()
            assert may_end.wait(30)

    monkeypatch.setattr(measures, "records_from", slowly)
    monkeypatch.setattr(measures, "KEPT_RECORDS", 20)  # So that one trace leaves the week's sums far behind.
    send(http, simple())
    with ThreadPoolExecutor(1) as pool:
        week = pool.submit(metrics, http, range="7d")
        try:
            assert is_reading.wait(30)
            for agent in ("second", "third"):
                trace = stored(http, simple(agent=agent))
                assert listed(http, q="hello", agent=agent) == [trace["trace_id"]]
                wait_for(lambda agent=agent: http.get("/api/agents", params={"q": agent}).json()["agents"])
            assert (metrics(http, range="1h")["totals"]["requests"], week.done()) == (3, False)
        finally:
            may_end.set()
    assert [report["totals"]["requests"] for report in (week.result(), metrics(http, range="7d"))] == [1, 3]


@pytest.mark.slow
def test_two_servers_on_one_database_agree(serve, database_url):
    env = {"PILOTHOUSE_DATABASE_URL": database_url or "", "PILOTHOUSE_SECRET_KEY": "made-up" * 5}
    first = serve(env=env)
    second = serve(env=env | {"PILOTHOUSE_DATA_DIR": first.data_dir})
    key = first.run("keys", "create", "--name", "tests").stdout.split()[0]
    with first.client(key) as one, second.client(key) as other:
        for count, trace in enumerate(traffic(random.Random(1), 5), 1):
            send(one, trace.spans[0])
            send(other, *trace.spans[1:])
            assert metrics(one)["totals"] == metrics(other)["totals"]
            assert len(listed(one, **{"attr.gen_ai.operation.name": "chat"})) == count
