"""Fills a trace store for million.py. It calls the store itself, which spares the third of the time that HTTP takes."""

import sys
import time
from contextlib import closing
from datetime import UTC, datetime

from sqlalchemy import URL
from workload import BATCH, WEEK, workload

from pilothouse.llm.prices import PriceBook
from pilothouse.telemetry.otlp_protobuf import read_traces
from pilothouse.telemetry.spans import Span
from pilothouse.traces.store.interface import Score
from pilothouse.traces.store.sql_store import SqlTraceStore

ROUND = 5000
RARE = "xylophone"
ERROR = 2


def fill(url: URL, traces: int) -> None:
    """Writing prose is slower than storing it, so one round's text is used again under new ids and times."""
    rounds = traces // ROUND
    slice_s = (WEEK - 12 * 3600) // rounds
    batches, _ = workload(ROUND, "million", ago=(300 + slice_s * rounds, 300 + slice_s * (rounds + 1)))
    spans = [span for batch in batches for span in read_traces(batch).spans]
    roots = [span for span in spans if span.parent_id is None]
    began = time.perf_counter()
    with closing(SqlTraceStore(url, lambda _: PriceBook())) as store:
        for number in range(rounds):
            _move_on(spans, roots, number, slice_s)
            for at in range(0, len(spans), 4 * BATCH):
                store.write("default", spans[at : at + 4 * BATCH])
            store.add_score("default", *(_thumb(root, place % 2) for place, root in enumerate(roots[::500])))
            if (number + 1) % 20 == 0 or number + 1 == rounds:
                took = time.perf_counter() - began
                print(f"{url.get_backend_name()}: {(number + 1) * ROUND:,} traces, {took:.0f} s", file=sys.stderr)


def _move_on(spans: list[Span], roots: list[Span], number: int, slice_s: int) -> None:
    for span in spans:
        span.trace_id = f"{span.trace_id[:24]}{number:08x}"
        span.start_ns += slice_s * 10**9
        span.end_ns += slice_s * 10**9
    # A fifth of the traces are in conversations of four turns, from 500 users.
    for place, root in enumerate(roots[::5]):
        root.attributes |= {"gen_ai.conversation.id": f"talk-{number}-{place // 4}", "user.id": f"user-{place // 2}"}
    spans[0].status, spans[0].status_message = (ERROR, RARE) if number % 20 == 0 else (0, "")


def _thumb(root: Span, value: int) -> Score:
    return Score(root.trace_id, root.trace_id, "feedback", value, "A note.", None, None, datetime.now(UTC))
