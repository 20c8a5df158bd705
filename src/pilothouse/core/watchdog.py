"""On PostgreSQL, keeps one process's trouble from the others: a clock that is off, and locks held while frozen."""

import logging
import threading
from contextlib import suppress
from datetime import timedelta

from sqlalchemy import URL, text
from sqlalchemy.exc import DBAPIError

from pilothouse.core.clock import follow_clock_of
from pilothouse.core.engines import postgres_engine

logger = logging.getLogger(__name__)

LEAST_PATIENCE = timedelta(seconds=2)
ROUNDS_IN_PATIENCE = 5

# PostgreSQL's own timeouts would end long transactions that are in nobody's way, and miss a client that stops in the
# middle of a COPY or of a result.
_END_SILENT_BLOCKERS = text("""
    WITH ours AS (
        SELECT * FROM pg_stat_activity WHERE datname = current_database() AND usename = session_user
            AND application_name = current_setting('application_name')
    ), silent AS MATERIALIZED (
        SELECT pid FROM ours
        WHERE xact_start IS NOT NULL AND wait_event_type = 'Client' AND state_change < clock_timestamp() - :patience
            AND pid IN (SELECT unnest(pg_blocking_pids(pid)) FROM ours WHERE wait_event_type = 'Lock')
    )
    SELECT pid FROM silent WHERE pg_terminate_backend(pid)
""")


class Watchdog:
    """It has a thread and a connection to itself, since all the others may be waiting for that lock."""

    def __init__(self, url: URL, lease: timedelta) -> None:
        self._engine = postgres_engine(url)
        # Less than a lease, so that those who were held up keep their own.
        self._patience = max(lease / 2, LEAST_PATIENCE)
        self._closing = threading.Event()
        threading.Thread(target=self._keep_watch, name="pilothouse-watchdog", daemon=True).start()

    def close(self) -> None:
        self._closing.set()

    def _keep_watch(self) -> None:
        while not self._closing.wait(self._patience.total_seconds() / ROUNDS_IN_PATIENCE):
            with suppress(DBAPIError), self._engine.connect() as connection:  # The others report an outage.
                follow_clock_of(connection)
                for pid in connection.scalars(_END_SILENT_BLOCKERS, {"patience": self._patience}):
                    logger.warning("Ended the database session %d: its process held a lock and did not move.", pid)
        self._engine.dispose()
