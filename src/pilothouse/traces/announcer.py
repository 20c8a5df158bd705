"""What follows ingest, at most once a second and off its path: long traces' figures, new agents, and telling pages."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable

from pilothouse.access.platform import Platform
from pilothouse.agents.observed import register_sightings
from pilothouse.core.errors import Overloaded
from pilothouse.traces.sightings import Sightings
from pilothouse.traces.store.interface import Summary, TraceStore

logger = logging.getLogger(__name__)

_PAUSE_SECONDS = 1.0
_MOST_KEPT_IN_AN_OUTAGE = 10_000


class Announcer:
    def __init__(self, platform: Platform, store: TraceStore) -> None:
        self._platform, self._store = platform, store
        self._sightings = Sightings(store)
        # Told of each tenant's changed traces, once their agents are registered.
        self.listeners: list[Callable[[str, list[Summary]], None]] = []
        self._changed: dict[str, list[Summary]] = defaultdict(list)
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None

    def note(self, tenant_id: str, summaries: list[Summary]) -> None:
        if not summaries:
            return
        with self._lock:
            self._changed[tenant_id] += summaries
            if self._thread is not None:
                return
            try:
                self._thread = threading.Thread(target=self._run, name="pilothouse-announce", daemon=True)
                self._thread.start()
                return
            except RuntimeError:  # Python is exiting, and starts no more threads.
                self._thread = None
        self._announce()

    def close(self) -> None:
        self._closing.set()
        if thread := self._thread:
            thread.join()

    def _run(self) -> None:
        while True:
            self._announce()
            self._closing.wait(_PAUSE_SECONDS)
            with self._lock:
                if not self._changed:
                    self._thread = None
                    return

    def _announce(self) -> None:
        with self._lock:
            changed, self._changed = self._changed, defaultdict(list)
        try:
            for tenant_id, summaries in changed.items():
                if lagging := {summary.trace_id for summary in summaries if summary.may_lag}:
                    summaries += self._store.summarise(tenant_id, list(lagging))
                register_sightings(self._platform, tenant_id, self._sightings.among(tenant_id, summaries))
                self._platform.events.publish(tenant_id, "traces")
                for listener in self.listeners:
                    listener(tenant_id, summaries)
            self._store.keep_up()
        except Overloaded:
            with self._lock:
                for tenant_id, summaries in () if self._closing.is_set() else changed.items():
                    self._changed[tenant_id] = (summaries + self._changed[tenant_id])[-_MOST_KEPT_IN_AN_OUTAGE:]
        except Exception:
            logger.exception("New traces could not be announced. They are stored all the same.")
