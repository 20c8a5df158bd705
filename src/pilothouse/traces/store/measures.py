"""The numbers that a trace adds to the metrics, and the log through which every process learns of changes to them.

Each trace keeps a few fixed-size records beside its summary. A write logs the records that it adds and those that it
takes away, in the same transaction, so the metrics always agree with the traces.
"""

import struct
from collections.abc import Iterator
from functools import lru_cache

import msgspec
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from pilothouse.traces.store.interface import Label, Release
from pilothouse.traces.store.sql import Sql

# The minute in which the trace began, the label's id, then the five sums. A request's third is its duration.
RECORD = struct.Struct("<iqiiqqq")
DTYPE = np.dtype([("minute", "<i4"), ("label", "<i8"), *zip("abcde", ["<i4", "<i4", "<i8", "<i8", "<i8"], strict=True)])
# A version counts the records logged so far. A reader that falls further behind than this reads the summaries again.
KEPT_RECORDS = 400_000

Records = NDArray[np.void]
_LABEL_COLUMNS = ", ".join(Label._fields)


@lru_cache(maxsize=20_000)
def label_id(tenant_id: str, label: tuple[str | None, ...]) -> int:
    """Odd for a request, so that a record says by itself whether it holds a duration."""
    return xxh3_64_intdigest(msgspec.json.encode((tenant_id, label))) >> 2 << 1 | (label[0] == "request")


def records(data: bytes) -> Records:
    return np.frombuffer(data, DTYPE)


def log_change(
    sql: Sql, tenant_id: str, added: bytes, removed: bytes, labels: dict[int, tuple[str | None, ...]]
) -> None:
    """`labels` must hold those of the added records."""
    if not (added or removed):
        return
    version = latest_version(sql) + (len(added) + len(removed)) // RECORD.size
    sql.run("INSERT INTO {}changes VALUES (?, ?, ?, ?)", version, tenant_id, added, removed)
    sql.run("DELETE FROM {}changes WHERE version < ?", version - KEPT_RECORDS)
    uses: dict[int, list[int]] = {}
    for data, step in ((added, 1), (removed, -1)):
        for minute, label, *_ in RECORD.iter_unpack(data):
            use = uses.setdefault(label, [0, minute])
            use[0], use[1] = use[0] + step, min(use[1], minute)
    blank = (None,) * len(Label._fields)
    least = "min" if sql.is_sqlite else "least"
    sql.upsert(
        "{}labels",
        ("id", "tenant_id", *Label._fields, "uses", "first_minute"),
        [(label, tenant_id, *labels.get(label, blank), *use) for label, use in uses.items()],
        f"""ON CONFLICT (id) DO UPDATE
            SET uses = old.uses + excluded.uses, first_minute = {least}(old.first_minute, excluded.first_minute)""",
    )
    if fewer := [label for label, (step, _) in uses.items() if step < 0]:
        sql.run(f"DELETE FROM {{}}labels WHERE uses <= 0 AND {sql.among('id')}", fewer)


def latest_version(sql: Sql) -> int:
    return int(sql.value("SELECT max(version) FROM {}changes") or 0)


def changes_after(sql: Sql, tenant_id: str, version: int) -> tuple[Records, Records]:
    rows = sql.rows("SELECT added, removed FROM {}changes WHERE version > ? AND tenant_id = ?", version, tenant_id)
    return records(b"".join(row[0] for row in rows)), records(b"".join(row[1] for row in rows))


def records_from(sql: Sql, tenant_id: str, start_us: int) -> Iterator[Records]:
    """A slice at a time, to bound memory."""
    select = "SELECT measures AS item FROM {}summaries WHERE tenant_id = ? AND start_us >= ? AND is_request = 1"
    while True:
        end_us = sql.value(
            "SELECT start_us FROM {}summaries WHERE tenant_id = ? AND start_us > ? ORDER BY start_us LIMIT 1 OFFSET ?",
            *(tenant_id, start_us, 50_000),
        )
        yield records(sql.concatenated(f"{select} AND start_us < ?", tenant_id, start_us, end_us or 2**62))
        if end_us is None:
            return
        start_us = end_us


def labels_by_id(sql: Sql, ids: list[int]) -> dict[int, Label]:
    rows = sql.rows(f"SELECT id, {_LABEL_COLUMNS} FROM {{}}labels WHERE {sql.among('id')}", ids)
    return {row[0]: Label(*row[1:]) for row in rows}


def labels_of(sql: Sql, tenant_id: str) -> list[Label]:
    return [Label(*row) for row in sql.rows(f"SELECT {_LABEL_COLUMNS} FROM {{}}labels WHERE tenant_id = ?", tenant_id)]


def releases_of(sql: Sql, tenant_id: str) -> list[Release]:
    select = """SELECT service, release, agent, environment, source, min(first_minute) FROM {}labels
        WHERE tenant_id = ? AND kind = 'request' AND release IS NOT NULL GROUP BY 1, 2, 3, 4, 5"""
    return [Release(*row) for row in sql.rows(select, tenant_id)]
