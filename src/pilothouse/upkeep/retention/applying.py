"""Deletes what is past its limits, in short steps between which other writes go on."""

import logging
from datetime import datetime

from sqlalchemy import ColumnElement, Text, cast, exists, func, or_, select
from sqlalchemy.orm import aliased

from pilothouse.agents.models import Agent
from pilothouse.core.database import table_of
from pilothouse.evaluations.models import EvaluationRun
from pilothouse.recordings.models import Recording
from pilothouse.recordings.storing import delete_recordings
from pilothouse.runs.deleting import delete_runless_conversations, delete_runs
from pilothouse.runs.models import UNFINISHED, Conversation, Run
from pilothouse.traces.feature import Traces
from pilothouse.traces.retention import erase_older
from pilothouse.traces.store.interface import Search, micros
from pilothouse.upkeep import space
from pilothouse.upkeep.models import SavedRetention
from pilothouse.upkeep.retention.limits import Cutoffs, cutoffs_for, operator_has_limits, saved_limits
from pilothouse.upkeep.retention.schemas import Expired

logger = logging.getLogger(__name__)

RETENTION_JOB = "upkeep.retention"


def apply_retention(traces: Traces, only_tenant: str | None = None, *, is_job: bool = False) -> None:
    """For every tenant, unless one is named."""
    # A job may be a second try, whose first deleted everything and died before the space was given back.
    freed_traces = freed_others = is_job
    platform = traces.platform
    for tenant_id in [only_tenant] if only_tenant else _limited_tenants(traces):
        try:
            cutoffs = cutoffs_for(traces, tenant_id, saved_limits(platform, tenant_id))
            freed_traces |= _delete_traces(traces, tenant_id, cutoffs) > 0
            freed_others |= _delete_others(traces, tenant_id, cutoffs) > 0
        except Exception:  # The host's hook may fail for one tenant.
            logger.exception("Retention could not be applied to the tenant %s. The next round tries again.", tenant_id)
    if freed_traces:
        traces.store.reclaim_space()
    if freed_others:
        space.give_back(platform.database)
    if only_tenant:
        platform.events.publish(only_tenant, "data")


def count_expired(traces: Traces, tenant_id: str, cutoffs: Cutoffs) -> Expired:
    counts = Expired(traces=0, runs=0, recordings=0)
    if cutoffs.traces:
        counts.traces = traces.store.count(tenant_id, Search(start_us=(None, micros(cutoffs.traces))))
    recordings = [Recording.last_activity_at <= cutoffs.recordings] if cutoffs.recordings else []
    with traces.platform.database.read(tenant_id) as session:
        if cutoffs.runs:
            counts.runs = session.scalar(select(func.count(Run.id)).where(_expired_runs(cutoffs.runs))) or 0
            recordings.append(Recording.run_id.in_(select(Run.id).where(_expired_runs(cutoffs.runs))))
            recordings.append(Recording.conversation_id.in_(select(Conversation.id).where(_idle(cutoffs.runs))))
        if recordings:
            counts.recordings = session.scalar(select(func.count(Recording.id)).where(or_(*recordings))) or 0
    return counts


def _limited_tenants(traces: Traces) -> list[str]:
    is_everyone = operator_has_limits(traces.platform)
    tenants = set(traces.store.tenants() if is_everyone else ())
    with traces.platform.database.across_tenants() as connection:
        for model in (SavedRetention, Agent, Recording) if is_everyone else (SavedRetention,):
            tenants.update(connection.scalars(select(table_of(model).c.tenant_id).distinct()))
    return sorted(tenants)


def _delete_traces(traces: Traces, tenant_id: str, cutoffs: Cutoffs) -> int:
    deleted = erase_older(traces.platform, traces.store, tenant_id, cutoffs.traces) if cutoffs.traces else 0
    if deleted:
        traces.platform.events.publish(tenant_id, "traces")
    return deleted


def _delete_others(traces: Traces, tenant_id: str, cutoffs: Cutoffs) -> int:
    platform, deleted = traces.platform, 0
    if cutoffs.recordings:
        deleted += delete_recordings(platform, tenant_id, Recording.last_activity_at <= cutoffs.recordings)
    if cutoffs.runs:
        deleted += delete_runs(platform, tenant_id, _expired_runs(cutoffs.runs))
        deleted += delete_runless_conversations(platform, tenant_id, _idle(cutoffs.runs))
    if deleted:
        platform.events.publish(tenant_id, "conversation")
    return deleted


def _idle(cutoff: datetime) -> ColumnElement[bool]:
    return Conversation.last_activity_at <= cutoff


def _expired_runs(cutoff: datetime) -> ColumnElement[bool]:
    """Those that have ended, less those that something under way still reads."""
    other = aliased(Run)
    has_open_neighbour = exists().where(other.conversation_id == Run.conversation_id, other.status.in_(UNFINISHED))
    evaluating = select(EvaluationRun.id).where(EvaluationRun.status.in_(UNFINISHED))
    replaying = exists().where(Conversation.id == Run.conversation_id, Conversation.replay_of.in_(evaluating))
    has_ended = (Run.created_at <= cutoff) & Run.status.not_in(UNFINISHED) & Run.due_at.is_(None)
    # A later run of the conversation reads this one's files each time that it goes on.
    return has_ended & ~replaying & ((cast(Run.attachments, Text) == "[]") | ~has_open_neighbour)
