"""Traces as a Parquet file, a row for each, written a group of rows at a time."""

import io
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from pilothouse.traces.views import Json

# Of JSON. As Python's objects, a group takes about ten times as much.
_GROUP_BYTES = 4_000_000
_TEXT, _COUNT, _NUMBER, _FLAG, _MOMENT = pa.string(), pa.int64(), pa.float64(), pa.bool_(), pa.timestamp("us", "UTC")
# What has no fixed shape is kept as JSON text.
_AS_JSON = {"parts", "arguments", "result", "attributes", "events", "resource_attributes"}


def _fields(*groups: tuple[Any, str]) -> list[tuple[str, Any]]:
    return [(name, kind) for kind, names in groups for name in names.split()]


def _list_of(*groups: tuple[Any, str]) -> Any:
    return pa.list_(pa.struct(_fields(*groups)))


_TOKENS = pa.struct(_fields((_COUNT, "input cached_input cache_write output reasoning")))
_SPANS = _list_of(
    (_TEXT, "span_id parent_span_id name type status error model"),
    (_NUMBER, "start duration cost"),
    (_TOKENS, "tokens"),
    (_TEXT, "attributes events"),
)
SCHEMA = pa.schema(
    _fields(
        (_TEXT, "trace_id"),
        (_MOMENT, "timestamp"),
        (_TEXT, "name status error_class error agent action model provider service environment release source"),
        (_TEXT, "user conversation input_preview output_preview note"),
        (_NUMBER, "duration_ms waiting_ms cost feedback"),
        (_FLAG, "complete cost_estimated"),
        (_COUNT, "span_count llm_calls tool_call_count tool_errors unpriced_calls"),
        (_TOKENS, "tokens"),
        (_list_of((_TEXT, "role content parts span_id")), "messages"),
        (_list_of((_TEXT, "id name arguments result error span_id"), (_NUMBER, "duration_ms")), "tool_calls"),
        (_SPANS, "spans"),
        (_list_of((_TEXT, "id name comment span_id author"), (_NUMBER, "value"), (_MOMENT, "created_at")), "scores"),
        (_TEXT, "resource_attributes"),
    )
)


class _Outlet(io.BytesIO):
    """Hands over what was written so far. The writer counts its own offsets."""

    def drain(self) -> bytes:
        written = self.getvalue()
        self.seek(0)
        self.truncate()
        return written


def as_parquet(details: Iterable[Json]) -> Iterator[bytes]:
    outlet = _Outlet()
    with pq.ParquetWriter(outlet, SCHEMA, compression="zstd", write_statistics=["trace_id", "timestamp"]) as writer:
        for rows in _groups(details):
            writer.write_table(pa.Table.from_pylist(rows, SCHEMA))
            yield outlet.drain()
    yield outlet.drain()


def _groups(details: Iterable[Json]) -> Iterator[list[Json]]:
    rows, size = [], 0
    for detail in details:
        size += len(msgspec.json.encode(detail))
        for record in (detail, *detail["messages"], *detail["tool_calls"], *detail["spans"], *detail["scores"]):
            for name in record.keys() & _AS_JSON:
                record[name] = None if record[name] is None else msgspec.json.encode(record[name]).decode()
            for name in record.keys() & {"timestamp", "created_at"}:
                record[name] = datetime.fromisoformat(record[name])
        rows.append(detail)
        if size > _GROUP_BYTES:
            yield rows
            rows, size = [], 0
    if rows:
        yield rows
