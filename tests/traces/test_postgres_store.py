"""PostgreSQL reads only what a page needs, whatever its statistics say, and several servers share one store."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import psycopg
import pytest

from pilothouse import KeysOnly
from pilothouse.core.errors import Overloaded
from pilothouse.metrics.report import metrics_report
from pilothouse.metrics.schemas import MetricsQuery
from pilothouse.traces.ingest import ingest_otlp
from pilothouse.traces.reading import get_trace, list_arrivals, list_traces
from pilothouse.traces.schemas import ArrivalQuery, TraceQuery
from pilothouse.traces.store import sql
from tests.support.spans import request_bytes, simple

DAY = 86_400
ROWS_READ = """SELECT coalesce(sum(pg_stat_get_xact_tuples_returned(oid) + pg_stat_get_xact_tuples_fetched(oid))
    FILTER (WHERE relkind = 'r'), 0) + coalesce(sum(pg_stat_get_xact_tuples_returned(oid))
    FILTER (WHERE relkind = 'i' AND relname !~ 'by_word'), 0) FROM pg_class WHERE relname ~ '^pilothouse_trace_'"""


def store(console, traces, tenant_id="default"):
    body = request_bytes([span for trace in traces for span in trace.spans])
    ingest_otlp(console.traces, console.platform.own_caller(tenant_id), body)


def found(console, tenant_id="default", **query):
    page = list_traces(console.traces, console.platform.own_caller(tenant_id), TraceQuery(**query))
    return [row["trace_id"] for row in page["traces"]]


@pytest.fixture
def rows_read(monkeypatch):
    """By each of the store's transactions, as PostgreSQL counts them."""
    transaction, counts = sql.Connections._transaction, []

    @contextmanager
    def counted(*arguments):
        with transaction(*arguments) as open_sql:
            open_sql.run("BEGIN")  # The counts are a transaction's.
            before = open_sql.value(ROWS_READ)
            yield open_sql
            counts.append(open_sql.value(ROWS_READ) - before)

    monkeypatch.setattr(sql.Connections, "_transaction", counted)
    return counts


def test_a_search_of_one_day_reads_only_that_day(new_console, postgres_url, rows_read):
    console = new_console(auth=KeysOnly(), database_url=postgres_url())
    store(console, [simple(ago=(day + 0.5) * DAY) for day in range(30) for _ in range(10)])
    rows_read.clear()
    since, until = (datetime.now(UTC) - timedelta(days=days) for days in (11, 10))
    assert len(found(console, q="hello", since=since, until=until)) == 10
    assert 10 <= max(rows_read) <= 30


@pytest.mark.slow
def test_a_tenant_that_the_statistics_do_not_know_is_read_by_its_indexes(new_console, postgres_url, rows_read):
    console = new_console(auth=KeysOnly(), database_url=(url := postgres_url()), multi_tenant=True)
    store(console, [simple("Hello rare") for _ in range(100)], "old")
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("ANALYZE")

    def talk(number):
        asked, agent = ("Hello rare", "seldom") if number % 1000 == 999 else ("Hello", "desk")
        return simple(asked, agent=agent, ago=60 * (number + 1), attributes={"session.id": f"talk-{number // 2}"})

    store(console, traces := [talk(number) for number in range(3000)], "new")
    rows_read.clear()
    ids = [trace.id for trace in traces]
    for query in ({}, {"q": "hello"}, {"q": "hel*"}, {"agent": "desk"}):
        assert found(console, "new", per_page=10, **query) == ids[:10]
    for query in ({"q": "rare"}, {"q": '"hello rare"'}, {"agent": "seldom"}, {"trace_id": ids[999::1000]}):
        assert found(console, "new", **query) == ids[999::1000]
    for query in ({"q": "absent"}, {"status": "error"}, {"failed_tool": "lookup"}, {"feedback": 1}):
        assert found(console, "new", **query) == []
    assert found(console, "new", conversation="talk-1400") == ids[2800:2802]
    assert get_trace(console.traces, console.platform.own_caller("new"), ids[2000])["trace_id"] == ids[2000]
    store(console, [talk(2500), traces[2000]], "new")
    assert max(rows_read) < 400


@pytest.mark.slow
def test_the_newest_matches_are_found_however_they_lie_in_time(new_console, postgres_url):
    """Most of the old traces began within a minute, years back. One trace is from the future."""
    console, rng = new_console(auth=KeysOnly(), database_url=postgres_url()), random.Random(1)
    ages = {"fresh": [rng.uniform(1, 600) for _ in range(300)] + [-DAY / 2]}
    ages["stale"] = [900 * DAY + rng.uniform(0, 60) for _ in range(2500)] + [40 * DAY, 500 * DAY]
    texts = [(f"{word} {'odd' * (rng.random() < 0.05)}", ago) for word in ages for ago in ages[word]]
    traces = sorted([(simple(text, ago=ago), text) for text, ago in texts], key=lambda pair: -pair[0].began_ns)
    store(console, [trace for trace, _ in traces])
    began = {trace.id: trace.began_ns // 1000 for trace, _ in traces}
    for query in ("stale", "fresh", "odd", "stale odd", '"stale odd"', "sta*"):
        words = query.strip('"*').split()
        expected = [trace.id for trace, text in traces if all(word in text for word in words)]
        for size in (1, 50, 500):
            ids = found(console, q=query, per_page=size)
            assert set(ids) <= set(expected)
            assert len(set(ids)) == len(ids)
            assert [began[id] for id in ids] == [began[id] for id in expected[:size]]


@pytest.mark.slow
def test_servers_that_write_the_same_traces_at_once_lose_nothing_from_tails_or_metrics(new_console, postgres_url):
    url = postgres_url()
    consoles = [new_console(auth=KeysOnly(), database_url=url) for _ in range(3)]
    reader, caller, traces = (
        consoles[0].traces,
        consoles[0].platform.own_caller("default"),
        [simple() for _ in range(60)],
    )
    last, tailed = list_arrivals(reader, caller, ArrivalQuery())["last"], set()

    def send(number):
        console, span = consoles[number % 3], traces[number // 2].spans[number % 2]
        ingest_otlp(console.traces, caller, request_bytes([span]))

    with ThreadPoolExecutor(9) as pool:
        sent, is_over = [pool.submit(send, number) for number in range(120)], False
        while not is_over:
            is_over = all(each.done() for each in sent)
            page = list_arrivals(reader, caller, ArrivalQuery(after=last))
            last, is_over = page["last"], is_over and not page["more"]
            tailed |= {row["trace_id"] for row in page["traces"]}
            totals = metrics_report(reader, caller, MetricsQuery())["totals"]
    assert [each.exception() for each in sent] == [None] * 120
    assert tailed == set(found(consoles[1], q="hello", per_page=100)) == {trace.id for trace in traces}
    assert (totals["requests"], totals["tokens"]) == (60, 60 * 110)


def test_a_write_that_cannot_get_its_turn_asks_for_a_retry_and_pages_answer(new_console, postgres_url, monkeypatch):
    console = new_console(auth=KeysOnly(), database_url=(url := postgres_url()))
    store(console, [first := simple()])
    with psycopg.connect(url) as other_server:
        other_server.execute(sql._POSTGRES_TURN)
        monkeypatch.setattr(sql, "_POSTGRES_TURN", sql._POSTGRES_TURN.replace("'30s'", "'50ms'"))
        with pytest.raises(Overloaded):
            store(console, [second := simple(ago=1)])
        assert found(console, q="hello") == [first.id]
    store(console, [second])
    assert found(console, q="hello") == [second.id, first.id]
