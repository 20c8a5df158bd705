"""A trace's key orders it by time, so that the search index can give the newest matches first.

From the high bits down: the second in which its first spans began, a slot within that second, and zeros. The spans
that arrive together form a chunk, whose id is the key plus the chunk's number.
"""

from collections.abc import Mapping

from xxhash import xxh3_64_intdigest

from pilothouse.traces.store.sql import Sql

CHUNK_BITS = 16
LAST_CHUNK = (1 << CHUNK_BITS) - 1
LAST_KEY = 2**63 - 1
_SLOT_BITS = 14
SECOND_SHIFT = CHUNK_BITS + _SLOT_BITS
# A trace begins no later than its key's second. One that turns out to begin this much earlier is marked late.
LATE_US = 600 * 10**6


def first_key_at(time_us: int) -> int:
    return min(max(time_us, 0) // 10**6 << SECOND_SHIFT, LAST_KEY)


def latest_start(key: int) -> int:
    """No trace with this key or a lower one begins at or after this time."""
    return ((key >> SECOND_SHIFT) + 1) * 10**6


def key_of(chunk_id: int) -> int:
    return chunk_id & ~LAST_CHUNK


def allocate(sql: Sql, starts: Mapping[tuple[str, str], int]) -> dict[tuple[str, str], int]:
    """A free key for each new trace, by its tenant and id. A crowded second spills into the following ones."""
    keys: dict[tuple[str, str], int] = {}
    taken: set[int] = set()
    attempt = 0
    while waiting := [trace for trace in starts if trace not in keys]:
        tried = {first_key_at(starts[trace]) + (_slot(trace, attempt) << CHUNK_BITS): trace for trace in waiting}
        taken.update(row[0] for row in sql.rows(f"SELECT key FROM {{}}summaries WHERE {sql.among('key')}", list(tried)))
        keys |= {trace: key for key, trace in tried.items() if key not in taken}
        taken.update(tried)
        attempt += 1
    return keys


def _slot(trace: tuple[str, str], attempt: int) -> int:
    return xxh3_64_intdigest("/".join(trace).encode(), attempt) % (1 << _SLOT_BITS + attempt // 2)
