"""The console's time. Servers that share a PostgreSQL follow its clock, so all agree on when a lease ends."""

import time
from datetime import UTC, datetime

from sqlalchemy import Connection, func, select

# A clock that is this close is left alone.
TOLERANCE_SECONDS = 0.25

_correction = 0.0


def now() -> datetime:
    return datetime.fromtimestamp(time.time() + _correction, UTC)


def follow_clock_of(connection: Connection) -> None:
    global _correction
    asked = time.time()
    theirs = connection.scalars(select(func.clock_timestamp())).one().timestamp()
    # It was read at some moment of the round trip, however long that took.
    least, most = theirs - time.time(), theirs - asked
    if not least - TOLERANCE_SECONDS <= _correction <= most + TOLERANCE_SECONDS:
        _correction = min(max(0.0, least), most)
