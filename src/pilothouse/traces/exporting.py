"""Writes out the traces that match, one at a time, so that an export of any size takes little memory."""

from collections.abc import Iterator

import msgspec

from pilothouse.access.caller import Caller
from pilothouse.telemetry.logs import join_logs
from pilothouse.telemetry.otlp_json import write_resource_spans
from pilothouse.telemetry.spans import Span
from pilothouse.traces import files
from pilothouse.traces.feature import Traces
from pilothouse.traces.filters import exact_search_for
from pilothouse.traces.price_list import price_book
from pilothouse.traces.schemas import ExportQuery
from pilothouse.traces.store.interface import Search, Summary
from pilothouse.traces.views import TraceView

_TRACES_PER_STEP = 200
_PIECE_BYTES = 256_000

Whole = Iterator[tuple[Summary, list[Span]]]


def export_traces(traces: Traces, caller: Caller, query: ExportQuery) -> Iterator[bytes]:
    """`otlp` is one OTLP/JSON request, which any console takes back. `jsonl` has a trace on each line."""
    caller.require_scope("traces:read")
    whole = _whole_traces(traces, caller.tenant_id, exact_search_for(query))
    return _in_pieces(_otlp(whole) if query.format == "otlp" else _lines(traces, caller.tenant_id, whole))


def _whole_traces(traces: Traces, tenant_id: str, search: Search) -> Whole:
    before = None
    while True:
        summaries, before = traces.store.search(tenant_id, search, _TRACES_PER_STEP, before)
        for summary, spans in filter(None, (traces.store.read(tenant_id, each.trace_id) for each in summaries)):
            files.put_back(traces.platform.blobs, tenant_id, spans)
            yield summary, spans
        if before is None:
            return


def _lines(traces: Traces, tenant_id: str, whole: Whole) -> Iterator[bytes]:
    prices = price_book(traces.platform.database, tenant_id)
    for summary, spans in whole:
        scores = traces.store.scores(tenant_id, [summary.trace_id])
        yield msgspec.json.encode(TraceView(summary, spans, prices).detail(scores, attributes=True)) + b"\n"


def _otlp(whole: Whole) -> Iterator[bytes]:
    yield b'{"resourceSpans":['
    for number, (_, spans) in enumerate(whole):
        yield (b",\n" if number else b"") + msgspec.json.encode(write_resource_spans(join_logs(spans)))[1:-1]
    yield b"]}\n"


def _in_pieces(parts: Iterator[bytes]) -> Iterator[bytes]:
    """Each piece costs a change of thread."""
    piece = bytearray()
    for part in parts:
        piece += part
        if len(piece) > _PIECE_BYTES:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece)
