"""This process's figures and the backlog of all processes, for Prometheus. No label names a tenant or a record."""

from collections.abc import Callable, Iterator
from typing import Any

from prometheus_client import Counter, Histogram
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily, Metric
from prometheus_client.registry import Collector

from pilothouse.app.operating.backlog import read_backlog
from pilothouse.app.operating.watching import Answered
from pilothouse.core.errors import Overloaded
from pilothouse.core.version import __version__
from pilothouse.runs.feature import Runs

BUCKETS = (0.005, 0.025, 0.1, 0.25, 1, 2.5, 10)


class ConsoleCollector(Collector):
    def __init__(self, runs: Callable[[], Runs]) -> None:
        self._runs = runs
        own: dict[str, Any] = {"namespace": "pilothouse", "subsystem": "http", "registry": None}
        self._requests = Counter("requests", "Requests answered", ["method", "route", "status"], **own)
        self._seconds = Histogram("reply_seconds", "Time until a reply began", ["route"], buckets=BUCKETS, **own)

    def count(self, answered: Answered) -> None:
        self._requests.labels(answered.method, answered.route, answered.status).inc()
        self._seconds.labels(answered.route).observe(answered.seconds)

    def describe(self) -> list[Metric]:
        """Without this, registering would collect, and so start the console as the host is imported."""
        return []

    def collect(self) -> Iterator[Metric]:
        yield InfoMetricFamily("pilothouse_build", "The release", {"version": __version__})
        yield from self._requests.collect()
        yield from self._seconds.collect()
        admission = self._runs().traces.admission
        spans = CounterMetricFamily("pilothouse_spans", "Spans that senders brought", labels=["outcome"])
        spans.add_metric(["stored"], admission.spans_stored)
        spans.add_metric(["rejected"], admission.spans_rejected)
        yield spans
        yield _gauge("ingest_held_bytes", "Bodies that wait to be stored", admission.held_bytes)
        yield _gauge("runs_under_way", "Runs that this process works on", len(self._runs().dispatcher.executions))
        yield from self._shared()

    def _shared(self) -> Iterator[Metric]:
        try:
            backlog = read_backlog(self._runs().platform.database)
        except Overloaded:
            backlog = None
        yield _gauge("database_up", "Whether the database answered", backlog is not None)
        if backlog:
            yield _gauge("runs_due", "Runs that no process has taken", backlog.runs_due)
            yield _gauge("jobs_due", "Jobs that no process has taken", backlog.jobs_due)
            yield _gauge("longest_wait_seconds", "How long the oldest of those has been due", backlog.longest_wait)
            yield _gauge("jobs_given_up", "Jobs that failed on every try", backlog.jobs_given_up)
            yield _gauge("input_requests_pending", "Requests that wait for a person", backlog.requests_pending)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"pilothouse_{name}", meaning, float(value))
