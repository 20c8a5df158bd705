"""A tenant's limits, the operator's, and the moments before which they let nothing stay."""

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import select

from pilothouse.access.platform import Platform
from pilothouse.core.database import now
from pilothouse.traces.feature import Traces
from pilothouse.upkeep.models import SavedRetention
from pilothouse.upkeep.retention.schemas import Limits
from pilothouse.upkeep.retention.weighing import Scales

MEGABYTE = 10**6


class Cutoffs(NamedTuple):
    traces: datetime | None
    runs: datetime | None
    recordings: datetime | None


def saved_limits(platform: Platform, tenant_id: str) -> Limits:
    with platform.database.read(tenant_id) as session:
        return Limits(**session.scalar(select(SavedRetention.limits)) or {})


def operator_limits(platform: Platform, tenant_id: str) -> Limits:
    settings, hook = platform.settings, platform.hooks.trace_retention
    return Limits.model_construct(
        trace_days=_days(hook(tenant_id) if hook else settings.trace_retention),
        run_days=_days(settings.run_retention),
        recording_days=_days(settings.recording_retention),
        max_megabytes=settings.max_data_size and settings.max_data_size / MEGABYTE,
    )


def operator_has_limits(platform: Platform) -> bool:
    return bool(platform.hooks.trace_retention) or any(value for _, value in operator_limits(platform, ""))


def cutoffs_for(traces: Traces, tenant_id: str, own: Limits) -> Cutoffs:
    ceiling = operator_limits(traces.platform, tenant_id)
    most = _lower(own.max_megabytes, ceiling.max_megabytes)
    overflow = Scales(traces, tenant_id).overflow(most * MEGABYTE) if most else None

    def cutoff(*limits: float | None) -> datetime | None:
        by_age = now() - timedelta(days) if (days := _lower(*limits)) else None
        return max(filter(None, [by_age, overflow]), default=None)

    return Cutoffs(
        traces=cutoff(own.trace_days, ceiling.trace_days),
        runs=cutoff(own.run_days, ceiling.run_days),
        recordings=cutoff(own.recording_days, ceiling.recording_days),
    )


def _lower(*limits: float | None) -> float | None:
    return min(filter(None, limits), default=None)


def _days(kept: timedelta | None) -> float | None:
    return kept / timedelta(1) if kept else None
