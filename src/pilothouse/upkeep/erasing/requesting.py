"""Previewing an erasure, asking for it, and reading its receipt."""

from collections.abc import Sequence

from sqlalchemy import select

from pilothouse.access.audit.occasion import note
from pilothouse.access.caller import Caller
from pilothouse.core.errors import NotFound
from pilothouse.core.text import storable
from pilothouse.traces.feature import Traces
from pilothouse.upkeep.erasing.holdings import Holdings
from pilothouse.upkeep.erasing.job import ERASE_JOB
from pilothouse.upkeep.erasing.kept import describe_kept, find_kept
from pilothouse.upkeep.erasing.schemas import ErasurePreview, ErasureRow
from pilothouse.upkeep.models import Erasure

_LISTED = 20


def preview_erasure(traces: Traces, caller: Caller, user: str) -> ErasurePreview:
    _require_erasing(caller)
    held = Holdings(traces, caller.tenant_id, user)
    [kept] = describe_kept(traces, caller.tenant_id, [find_kept(traces, held)])
    return ErasurePreview(counts=held.counts(), kept=kept)


def request_erasure(traces: Traces, caller: Caller, user: str) -> ErasureRow:
    _require_erasing(caller)
    platform, held = traces.platform, Holdings(traces, caller.tenant_id, user)
    found = {"counts": held.counts().model_dump(), "kept": find_kept(traces, held)}
    with platform.database.write(caller.tenant_id) as session:
        session.add(erasure := Erasure(end_user=user, requested_by=caller.label, **found))
        session.flush()
        note(caller, erasure)
        platform.jobs.enqueue(session, ERASE_JOB, erasure_id=erasure.id)
        platform.events.publish(caller.tenant_id, "data", session=session)
    return _rows(traces, caller, [erasure])[0]


def list_erasures(traces: Traces, caller: Caller) -> list[ErasureRow]:
    caller.require_scope(None)
    with traces.platform.database.read(caller.tenant_id) as session:
        newest = session.scalars(select(Erasure).order_by(Erasure.created_at.desc()).limit(_LISTED)).all()
    return _rows(traces, caller, newest)


def read_erasure(traces: Traces, caller: Caller, id: str) -> ErasureRow:
    caller.require_scope(None)
    with traces.platform.database.read(caller.tenant_id) as session:
        if (erasure := session.get(Erasure, storable(id))) is None:
            raise NotFound("There is no such erasure.")
    return _rows(traces, caller, [erasure])[0]


def _require_erasing(caller: Caller) -> None:
    """Neither the action's subject nor the receipt names the user, so no log keeps their id."""
    caller.require("manage_settings")
    caller.require("delete_traces")


def _rows(traces: Traces, caller: Caller, erasures: Sequence[Erasure]) -> list[ErasureRow]:
    described = describe_kept(traces, caller.tenant_id, [erasure.kept for erasure in erasures])
    stored = ({name: getattr(erasure, name) for name in ErasureRow.model_fields} for erasure in erasures)
    return [ErasureRow(**row | {"kept": kept}) for row, kept in zip(stored, described, strict=True)]
