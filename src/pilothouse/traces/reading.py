"""Listing traces and reading one."""

from collections.abc import Sequence
from dataclasses import replace

from pilothouse.access.caller import Caller
from pilothouse.core.errors import NotFound
from pilothouse.telemetry.native import TRACE_ID
from pilothouse.telemetry.spans import Span
from pilothouse.traces import files, views
from pilothouse.traces.feature import Traces
from pilothouse.traces.filters import read_cursor, search_for, write_cursor
from pilothouse.traces.price_list import price_book
from pilothouse.traces.schemas import ArrivalQuery, Facets, TraceFilter, TraceQuery
from pilothouse.traces.store.interface import Sender, Summary
from pilothouse.traces.views import Json, TraceView

MAX_PAGE = 500
_MAX_FACET_VALUES = 500


def list_traces(traces: Traces, caller: Caller, query: TraceQuery, senders: Sequence[Sender] = ()) -> Json:
    caller.require_scope("traces:read")
    store, tenant_id = traces.store, caller.tenant_id
    search = replace(search_for(query), senders=list(senders))
    page = store.search(tenant_id, search, min(query.per_page, MAX_PAGE), read_cursor(query.before))
    return {"traces": _rows(traces, caller, page.summaries), "next_before": write_cursor(page.next)}


def list_arrivals(traces: Traces, caller: Caller, query: ArrivalQuery) -> Json:
    caller.require_scope("traces:read")
    search = search_for(TraceFilter(**query.model_dump(exclude={"after"})))
    summaries, last, more = traces.store.arrivals(caller.tenant_id, search, query.after)
    return {"traces": _rows(traces, caller, summaries), "last": last, "more": more}


def _rows(traces: Traces, caller: Caller, summaries: list[Summary]) -> list[Json]:
    scores = traces.store.scores(caller.tenant_id, [summary.trace_id for summary in summaries]) if summaries else []
    return views.rows(summaries, scores)


def get_trace(traces: Traces, caller: Caller, trace_id: str, attributes: bool = True) -> Json:
    summary, spans = find_trace(traces, caller, trace_id)
    view = TraceView(summary, spans, price_book(traces.platform.database, caller.tenant_id))
    return view.detail(traces.store.scores(caller.tenant_id, [summary.trace_id]), attributes)


def get_span(traces: Traces, caller: Caller, trace_id: str, span_id: str) -> Json:
    view = TraceView(*find_trace(traces, caller, trace_id), price_book(traces.platform.database, caller.tenant_id))
    if (span := view.span(span_id)) is None:
        raise NotFound("This trace has no such span.")
    return span


def get_file(traces: Traces, caller: Caller, trace_id: str, name: str) -> tuple[bytes, str]:
    caller.require_scope("traces:read")
    return files.read_file(traces.platform.blobs, caller.tenant_id, trace_id, name)


def find_trace(traces: Traces, caller: Caller, trace_id: str) -> tuple[Summary, list[Span]]:
    """By its id, or by a beginning of it that no other trace has."""
    caller.require_scope("traces:read")
    store, tenant_id = traces.store, caller.tenant_id
    found = store.read(tenant_id, trace_id) if TRACE_ID.fullmatch(trace_id) else None
    if found is None and (ids := store.ids_starting(tenant_id, trace_id)):
        if len(ids) > 1:
            raise NotFound("Several traces' ids begin like this. Give more of the id.")
        found = store.read(tenant_id, ids[0])
    if found is None:
        raise NotFound("There is no trace with this id. It may not have arrived yet, or it was deleted.")
    return found


def list_facets(traces: Traces, caller: Caller) -> Facets:
    caller.require_scope("traces:read")
    labels = traces.store.labels(caller.tenant_id)

    def values(field: str, *kinds: str) -> list[str]:
        found = {getattr(label, field) for label in labels if not kinds or label.kind in kinds}
        return sorted(filter(None, found), key=str.casefold)[:_MAX_FACET_VALUES]

    return Facets(
        agents=values("agent", "request"),
        models=values("name", "model"),
        tools=values("name", "tool"),
        services=values("service"),
        environments=values("environment"),
        releases=values("release"),
        sources=values("source"),
    )
