"""Deleting traces on request."""

from pilothouse.access.caller import Caller
from pilothouse.core.database import now
from pilothouse.core.errors import Invalid, NotFound
from pilothouse.telemetry.native import TRACE_ID
from pilothouse.traces.feature import RECLAIM_JOB, Traces
from pilothouse.traces.filters import exact_search_for
from pilothouse.traces.retention import erase, erase_strays
from pilothouse.traces.schemas import DeleteQuery, Deletion
from pilothouse.traces.store.interface import Search, as_hex

_TRACES_PER_CALL = 1000


def delete_trace(traces: Traces, caller: Caller, trace_id: str) -> None:
    """By its whole id: a beginning is not enough to destroy something."""
    caller.require("delete_traces")
    spellings = Search(trace_ids=[trace_id, as_hex(trace_id)])
    found = traces.store.search(caller.tenant_id, spellings, 1).summaries if TRACE_ID.fullmatch(trace_id) else []
    if not found:
        raise NotFound("There is no trace with this id.")
    _delete(traces, caller.tenant_id, [found[0].trace_id], reclaim=True)


def delete_traces(traces: Traces, caller: Caller, query: DeleteQuery) -> Deletion:
    caller.require("delete_traces")
    search = exact_search_for(query)
    if not query.all and not search.narrows():
        raise Invalid("Give a filter, or all=true to delete every trace.")
    summaries, more = traces.store.search(caller.tenant_id, search, _TRACES_PER_CALL)
    if summaries:
        _delete(traces, caller.tenant_id, [summary.trace_id for summary in summaries], reclaim=more is None)
    if not (more or search.narrows()):
        erase_strays(traces.platform, traces.store, caller.tenant_id, now())
    return Deletion(deleted=len(summaries), more=more is not None)


def _delete(traces: Traces, tenant_id: str, trace_ids: list[str], reclaim: bool) -> None:
    platform = traces.platform
    erase(platform, traces.store, tenant_id, trace_ids)
    with platform.database.write(tenant_id) as session:
        platform.events.publish(tenant_id, "traces", session=session)
        if len(trace_ids) == 1:
            platform.events.publish(tenant_id, "trace", trace_ids[0], "deleted", session=session)
        if reclaim:
            platform.jobs.enqueue(session, RECLAIM_JOB)
