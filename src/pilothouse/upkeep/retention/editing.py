"""Seeing the space that is used, and setting its limits."""

from pilothouse.access.audit.occasion import Target, note
from pilothouse.access.caller import Caller
from pilothouse.core.engines import take_turn
from pilothouse.traces.feature import Traces
from pilothouse.upkeep import space
from pilothouse.upkeep.models import SavedRetention
from pilothouse.upkeep.retention.applying import RETENTION_JOB, count_expired
from pilothouse.upkeep.retention.limits import cutoffs_for, operator_limits, saved_limits
from pilothouse.upkeep.retention.schemas import Expired, Limits, Retention, SpaceUsed
from pilothouse.upkeep.retention.weighing import Scales


def space_used(traces: Traces, caller: Caller) -> SpaceUsed:
    caller.require_scope(None)
    scales = Scales(traces, caller.tenant_id)
    used = scales.used()
    if not traces.platform.settings.multi_tenant:
        used.disk_bytes = space.bytes_on_disk(traces.platform.database, traces.store) + scales.file_bytes
    return used


def read_retention(traces: Traces, caller: Caller) -> Retention:
    caller.require_scope(None)
    platform, tenant_id = traces.platform, caller.tenant_id
    return Retention(limits=saved_limits(platform, tenant_id), operator_limits=operator_limits(platform, tenant_id))


def preview_retention(traces: Traces, caller: Caller, limits: Limits) -> Expired:
    caller.require("manage_settings", limits)
    return count_expired(traces, caller.tenant_id, cutoffs_for(traces, caller.tenant_id, limits))


def save_retention(traces: Traces, caller: Caller, limits: Limits) -> Retention:
    caller.require("manage_settings", limits)
    caller.require("delete_traces", limits)
    note(
        caller, Target("retention"), detail=", ".join(f"{name} {limit:g}" for name, limit in limits if limit) or "none"
    )
    platform, tenant_id = traces.platform, caller.tenant_id
    with platform.database.write(tenant_id) as session:
        take_turn(session.connection(), f"retention:{tenant_id}")
        session.merge(SavedRetention(tenant_id=tenant_id, limits=limits.model_dump(exclude_none=True)))
        platform.events.publish(tenant_id, "data", session=session)
        if any(limit for _, limit in limits):
            platform.jobs.enqueue(session, RETENTION_JOB)
    return read_retention(traces, caller)
