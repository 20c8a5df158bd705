"""Writes out the traces that match, one at a time, so that an export of any size takes little memory."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec

from pilothouse.access.audit.occasion import Target, note
from pilothouse.access.caller import Caller
from pilothouse.core.extras import require_extra
from pilothouse.telemetry.logs import join_logs
from pilothouse.telemetry.otlp_json import write_resource_spans
from pilothouse.telemetry.spans import Span
from pilothouse.traces import files
from pilothouse.traces.feature import Traces
from pilothouse.traces.filters import exact_search_for
from pilothouse.traces.price_list import price_book
from pilothouse.traces.schemas import ExportQuery
from pilothouse.traces.store.interface import Score, Search, Summary
from pilothouse.traces.views import Json, TraceView

_TRACES_PER_STEP = 100
_PIECE_BYTES = 256_000

Whole = Iterator[tuple[Summary, list[Span], list[Score]]]


def export_traces(traces: Traces, caller: Caller, query: ExportQuery) -> Iterator[bytes]:
    """`otlp` is one OTLP/JSON request, which any console takes back. The others have a line or a row for each trace."""
    caller.require_scope("traces:read")
    whole = _whole_traces(traces, caller.tenant_id, exact_search_for(query))
    note(caller, Target("export"), detail=query.format)
    if query.format == "otlp":
        return _in_pieces(_otlp(whole))
    details = _details(traces, caller.tenant_id, whole)
    if query.format == "jsonl":
        return _in_pieces(msgspec.json.encode(detail) + b"\n" for detail in details)
    require_extra("parquet", "pyarrow", "An export to Parquet")
    from pilothouse.traces.parquet import as_parquet

    return as_parquet(details)


def _whole_traces(traces: Traces, tenant_id: str, search: Search) -> Whole:
    before = None
    while True:
        summaries, before = traces.store.search(tenant_id, search, _TRACES_PER_STEP, before)
        trace_ids, scores = [each.trace_id for each in summaries], defaultdict(list)
        for score in traces.store.scores(tenant_id, trace_ids):
            scores[score.trace_id].append(score)
        for summary, spans in traces.store.read_many(tenant_id, trace_ids):
            files.put_back(traces.platform.blobs, tenant_id, spans)
            yield summary, spans, scores[summary.trace_id]
        if before is None:
            return


def _details(traces: Traces, tenant_id: str, whole: Whole) -> Iterator[Json]:
    prices = price_book(traces.platform.database, tenant_id)
    for summary, spans, scores in whole:
        yield TraceView(summary, spans, prices).detail(scores, attributes=True)


def _otlp(whole: Whole) -> Iterator[bytes]:
    yield b'{"resourceSpans":['
    for number, (_, spans, _) in enumerate(whole):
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
