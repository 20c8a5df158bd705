"""The last request that ingest refused, which an empty console shows to whoever is setting up an exporter."""

import time
from contextlib import suppress

from sqlalchemy import delete, select

from pilothouse.access.caller import Caller
from pilothouse.core.database import DEFAULT_TENANT, now
from pilothouse.core.engines import take_turn
from pilothouse.core.errors import Overloaded
from pilothouse.telemetry.values import printable
from pilothouse.traces.feature import Traces
from pilothouse.traces.models import IngestRefusal
from pilothouse.traces.schemas import IngestStatus, Refusal
from pilothouse.traces.store.interface import Search

_WRITES_PER_SECOND = 10


def record(traces: Traces, caller: Caller | None, path: str, status: int, reason: str) -> None:
    platform = traces.platform
    if caller is None and platform.settings.multi_tenant:
        return  # Nothing says whose it was.
    tenant_id = caller.tenant_id if caller else DEFAULT_TENANT
    # A storm of refusals must not become a storm of writes.
    second, (counted_in, count) = int(time.time()), traces.refusal_rates.get(tenant_id, (0, 0))
    count = count + 1 if counted_in == second else 1
    traces.refusal_rates[tenant_id] = second, count
    if count > _WRITES_PER_SECOND:
        return
    scrub = platform.vault.scrubber(tenant_id).scrub
    path, reason = (printable(scrub(text))[:1000] for text in (path, reason))
    with suppress(Overloaded), platform.database.write(tenant_id) as session:
        take_turn(session.connection(), f"refusals:{tenant_id}")
        session.execute(delete(IngestRefusal))
        session.add(IngestRefusal(at=now(), path=path, status=status, reason=reason))
        platform.events.publish(tenant_id, "ingest", session=session)


def ingest_status(traces: Traces, caller: Caller) -> IngestStatus:
    caller.require_scope("traces:read")
    with traces.platform.database.read(caller.tenant_id) as session:
        row = session.scalar(select(IngestRefusal))
    return IngestStatus(
        has_traces=bool(traces.store.search(caller.tenant_id, Search(), 1).summaries),
        last_refusal=row and Refusal.model_validate(row, from_attributes=True),
    )
