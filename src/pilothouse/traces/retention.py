"""Deleting traces for good, and by age."""

from collections.abc import Sequence
from datetime import datetime

from pilothouse.access.platform import Platform
from pilothouse.agents.observed import forget_traces
from pilothouse.core.database import now
from pilothouse.traces.files import folder_of
from pilothouse.traces.store.interface import Search, TraceStore, micros

_TRACES_PER_STEP = 500


def erase(platform: Platform, store: TraceStore, tenant_id: str, trace_ids: Sequence[str]) -> None:
    # The traces go last: if this is cut off, they are still there to be deleted again.
    for trace_id in trace_ids:
        platform.blobs.delete_prefix(tenant_id, folder_of(trace_id))
    forget_traces(platform.database, tenant_id, trace_ids)
    store.delete(tenant_id, trace_ids)


def erase_strays(platform: Platform, store: TraceStore, tenant_id: str, before: datetime) -> None:
    while trace_ids := store.strays(tenant_id, before, _TRACES_PER_STEP):
        erase(platform, store, tenant_id, trace_ids)


def apply_retention(platform: Platform, store: TraceStore) -> None:
    retention_of = platform.hooks.trace_retention
    if not (retention_of or platform.settings.trace_retention):
        return
    changed = []
    for tenant_id in store.tenants():
        if not (kept := retention_of(tenant_id) if retention_of else platform.settings.trace_retention):
            continue
        cutoff = now() - kept
        expired = Search(start_us=(None, micros(cutoff)))
        while summaries := store.search(tenant_id, expired, _TRACES_PER_STEP).summaries:
            erase(platform, store, tenant_id, [summary.trace_id for summary in summaries])
            changed.append(tenant_id)
        erase_strays(platform, store, tenant_id, cutoff)
    if changed:
        store.reclaim_space()
    for tenant_id in set(changed):
        platform.events.publish(tenant_id, "traces")
