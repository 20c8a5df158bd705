"""Traces in the order in which their spans were stored. Writers take turns, and each numbers its packs upwards."""

from pilothouse.traces.store import bodies, keys
from pilothouse.traces.store.interface import Arrivals, Search
from pilothouse.traces.store.searching import Select
from pilothouse.traces.store.sql import Sql

_PACKS_PER_STEP = 20


def arrivals_after(sql: Sql, tenant_id: str, search: Search, after: int | None) -> Arrivals:
    newest = sql.value("SELECT max(id) FROM {}packs") or 0
    if after is None or after >= newest:
        return Arrivals([], newest, more=False)
    select = "SELECT id, body FROM {}packs WHERE id > ? AND id <= ? AND tenant_id = ? ORDER BY id LIMIT ?"
    packs = sql.rows(select, after, newest, tenant_id, _PACKS_PER_STEP)
    changed = list({keys.key_of(chunk_id) for _, body in packs for chunk_id in bodies.unpack(body)})
    found = Select(sql, tenant_id, search).newest(len(changed), changed) if changed else []
    more = len(packs) == _PACKS_PER_STEP
    return Arrivals([summary for _, summary in reversed(found)], packs[-1][0] if more else newest, more)
