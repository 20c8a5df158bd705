"""Sends the demo's traces through ingest, as any agent's would go."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from random import Random

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from pilothouse.access.caller import Caller
from pilothouse.app.demo.cast import Script
from pilothouse.app.demo.performance import Performance, Recording
from pilothouse.app.demo.timetable import DAY, MINUTE, WEEK, history, ordinary_visit
from pilothouse.core.errors import PilothouseError
from pilothouse.traces.feature import Traces
from pilothouse.traces.ingest import ingest_otlp
from pilothouse.traces.reading import MAX_PAGE, list_traces
from pilothouse.traces.schemas import NewScore, TraceQuery
from pilothouse.traces.scoring import add_score

logger = logging.getLogger(__name__)

TRACES_A_REQUEST = 500
RATED_DAYS = 2
SECONDS_BETWEEN_VISITS = (8, 30)


def fill(traces: Traces, caller: Caller) -> None:
    """Adds what is missing from the last two weeks. It deletes nothing, so a second start keeps the user's notes."""
    now = time.time()
    stored = set(_stored_ids(traces, caller))
    batch: list[Recording] = []
    thumbs: dict[str, NewScore] = {}
    for visit in sorted(history(now), key=lambda visit: visit.at):
        planned = Performance(visit).recordings()
        recordings = [each for each in planned if each.ended <= now and each.trace_id not in stored]
        batch += recordings
        if recordings and visit.at > now - RATED_DAYS * DAY and (thumb := _thumb(visit.script, recordings[-1])):
            thumbs[recordings[-1].trace_id] = thumb
        if len(batch) >= TRACES_A_REQUEST:
            _send(traces, caller, batch)
            batch = []
    _send(traces, caller, batch)
    for trace_id, thumb in thumbs.items():
        add_score(traces, caller, trace_id, thumb)


@contextmanager
def trickle(traces: Traces, caller: Caller) -> Iterator[None]:
    """A few new conversations a minute, each trace sent as it ends."""
    stopped = threading.Event()

    def run() -> None:
        random, next_visit = Random(), time.time()
        under_way: list[Recording] = []
        while not stopped.wait(1):
            now = time.time()
            if now >= next_visit:
                under_way += Performance(ordinary_visit(now, random)).recordings()
                next_visit = now + random.uniform(*SECONDS_BETWEEN_VISITS)
            try:
                _send(traces, caller, [recording for recording in under_way if recording.ended <= now])
            except PilothouseError as error:
                logger.info("A demo trace was not stored: %s", error.message)
            under_way = [recording for recording in under_way if recording.ended > now]

    threading.Thread(target=run, name="pilothouse-demo", daemon=True).start()
    try:
        yield
    finally:
        stopped.set()


def _stored_ids(traces: Traces, caller: Caller) -> Iterator[str]:
    query = TraceQuery(per_page=MAX_PAGE, minutes=(2 * WEEK + DAY) // MINUTE)
    while True:
        page = list_traces(traces, caller, query)
        yield from (row["trace_id"] for row in page["traces"])
        query.before = page["next_before"]
        if query.before is None:
            return


def _send(traces: Traces, caller: Caller, recordings: list[Recording]) -> None:
    if recordings:
        request = ExportTraceServiceRequest(resource_spans=[recording.spans for recording in recordings])
        ingest_otlp(traces, caller, request.SerializeToString())


def _thumb(script: Script, recording: Recording) -> NewScore | None:
    random = Random(recording.trace_id)
    if random.random() > 0.1:
        return None
    if recording.failed:
        return NewScore(name="feedback", value=0, comment="No answer came, and the question had to be asked again.")
    if script.complaint and random.random() < 0.35:
        return NewScore(name="feedback", value=0, comment=script.complaint)
    return NewScore(name="feedback", value=1, comment=script.praise if random.random() < 0.4 else None)
