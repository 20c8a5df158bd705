"""The stretch of time that a report covers."""

import math
import time
from datetime import datetime
from typing import NamedTuple

from pilothouse.metrics.schemas import MetricsQuery
from pilothouse.traces.store.interface import moment_at

MINUTE_US = 60_000_000
# Minutes in a bucket, and buckets.
_RANGES = {"1h": (1, 60), "24h": (15, 96), "7d": (120, 84)}
_BUCKET_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440)
_MAX_BUCKETS, _MAX_HOURS = 96, 720
_DAY_MINUTES = 1440


class Window(NamedTuple):
    """Buckets are numbered from the epoch, so they stand still between requests. The last one holds the present."""

    range: str
    bucket_minutes: int
    first: int
    buckets: int

    @classmethod
    def asked_for(cls, query: MetricsQuery) -> "Window":
        name = query.range if query.range in _RANGES else "24h" if query.hours is None else "custom"
        if name in _RANGES:
            size, buckets = _RANGES[name]
        else:
            minutes = min(max(query.hours or 1, 1), _MAX_HOURS) * 60
            size = next(size for size in _BUCKET_MINUTES if minutes <= size * _MAX_BUCKETS)
            buckets = math.ceil(minutes / size)
        return cls.ending_now(size, buckets, str(name))

    @classmethod
    def ending_now(cls, bucket_minutes: int, buckets: int, name: str = "custom") -> "Window":
        return cls(name, bucket_minutes, int(time.time()) // 60 // bucket_minutes - buckets + 1, buckets)

    @classmethod
    def of_days(cls, days: int) -> "Window":
        """Whole days in UTC, the last of which is today."""
        return cls.ending_now(_DAY_MINUTES, days)

    @property
    def minutes(self) -> int:
        return self.buckets * self.bucket_minutes

    @property
    def last(self) -> int:
        return self.first + self.buckets - 1

    def previous(self) -> "Window":
        return self._replace(first=self.first - self.buckets)

    def start_of(self, index: int) -> datetime:
        return moment_of((self.first + index) * self.bucket_minutes)


def moment_of(minute: int) -> datetime:
    return moment_at(minute * MINUTE_US)
