"""Deleting traces for good, and by age."""

from collections.abc import Sequence
from datetime import datetime

from pilothouse.access.platform import Platform
from pilothouse.agents.observed import forget_traces
from pilothouse.traces.files import folder_of
from pilothouse.traces.store.interface import Search, TraceStore, micros

# Ingest waits for one step at most.
_TRACES_PER_STEP = 200


def erase(platform: Platform, store: TraceStore, tenant_id: str, trace_ids: Sequence[str]) -> None:
    # The traces go last: if this is cut off, they are still there to be deleted again.
    for trace_id in trace_ids:
        platform.blobs.delete_prefix(tenant_id, folder_of(trace_id))
    forget_traces(platform.database, tenant_id, trace_ids)
    store.delete(tenant_id, trace_ids)


def erase_strays(platform: Platform, store: TraceStore, tenant_id: str, before: datetime) -> int:
    deleted = 0
    while trace_ids := store.strays(tenant_id, before, _TRACES_PER_STEP):
        erase(platform, store, tenant_id, trace_ids)
        deleted += len(trace_ids)
    return deleted


def erase_older(platform: Platform, store: TraceStore, tenant_id: str, cutoff: datetime) -> int:
    expired, deleted = Search(start_us=(None, micros(cutoff))), 0
    while summaries := store.search(tenant_id, expired, _TRACES_PER_STEP).summaries:
        erase(platform, store, tenant_id, [summary.trace_id for summary in summaries])
        deleted += len(summaries)
    return deleted + erase_strays(platform, store, tenant_id, cutoff)
