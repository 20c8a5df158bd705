"""Brings past calls in line with a changed price."""

from collections.abc import Iterator

from pilothouse.access.platform import Platform
from pilothouse.llm.names import undated
from pilothouse.traces.store.interface import Search, TraceStore

REPRICE_JOB = "traces.reprice"
PRICES_CHANGED_JOB = "prices.changed"  # For whatever else holds costs.
_TRACES_PER_STEP = 500


def reprice(platform: Platform, store: TraceStore, tenant_id: str, model: str, most_steps: int = 2**31) -> None:
    """Newest first, so that what people are looking at changes first."""
    # Waits for a write that may have read the old price, so that the search below finds its traces.
    store.summarise(tenant_id, [])
    names = {label.name for label in store.labels(tenant_id) if label.kind == "model"}
    for name in sorted(name for name in names if model in (name.lower(), undated(name.lower()))):
        before = None
        for _ in range(most_steps):
            summaries, before = store.search(tenant_id, Search(equal={"model": name}), _TRACES_PER_STEP, before)
            store.summarise(tenant_id, [summary.trace_id for summary in summaries])
            if before is None:
                break
    platform.events.publish(tenant_id, "prices")
    platform.events.publish(tenant_id, "traces")


def all_repricings(store: TraceStore) -> Iterator[dict[str, str]]:
    """Nothing but its job says that a price has changed, or was deleted."""
    for tenant_id in store.tenants():
        for model in {label.name.lower() for label in store.labels(tenant_id) if label.kind == "model"}:
            yield {"tenant_id": tenant_id, "model": model}
