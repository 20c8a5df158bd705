"""Choosing the traces that a rule will score, as they arrive. Nothing here runs unless one does."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta
from hashlib import blake2b
from itertools import islice

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from pilothouse.access.platform import Platform
from pilothouse.agents.owners import Owners
from pilothouse.core.database import now
from pilothouse.evaluations.generations import Traffic
from pilothouse.evaluations.live.models import LivePick, LiveRule
from pilothouse.traces.feature import Traces
from pilothouse.traces.senders import LIVE_SOURCES
from pilothouse.traces.store.interface import Search, Summary, micros, moment_at

ROUND_JOB, CATCH_UP_JOB = "live_scoring.round", "live_scoring.catch_up"
MOST_WAITING = 5000
# A pick is remembered for far longer than catching up reaches, so no trace is picked twice.
REMEMBERED, _FURTHEST_BACK = timedelta(days=90), timedelta(days=8)
# A round that is this late was given up by the jobs.
_LOST = timedelta(hours=2)


def pick_arrivals(platform: Platform, tenant_id: str, summaries: Sequence[Summary]) -> None:
    live = {each.trace_id: each for each in summaries if each.source in LIVE_SOURCES and each.is_request}
    if not live:
        return
    with platform.database.read(tenant_id) as session:
        if not (rules := session.scalars(select(LiveRule).filter_by(paused=False)).all()):
            return
        owners = Owners.read(session)
    by_agent = defaultdict(list)
    for each in live.values():
        if owner := owners.of(each.service, each.agent_name, each.action, each.agent_id):
            by_agent[owner.id].append(each)
    for rule in rules:
        _pick(platform, rule, by_agent[rule.agent_id], just_changed=True)


def catch_up(traces: Traces, tenant_id: str, rule_id: str) -> None:
    """Picks from stored traces: past ones that were asked for, and any that a process took in just before it died."""
    with traces.platform.database.read(tenant_id) as session:
        rule = session.get(LiveRule, rule_id)
    if rule:
        since = Search(start_us=(micros(max(rule.since, now() - _FURTHEST_BACK)), None))
        stored = Traffic(traces, tenant_id, rule.agent_id).summaries(since)
        _pick(traces.platform, rule, islice(stored, MOST_WAITING), just_changed=False)


def plan_round(platform: Platform, session: Session, rule: LiveRule) -> None:
    """The caller holds the rule's lock. A rule has one round at a time, whichever process takes it."""
    if rule.round_at is None or rule.round_at < now() - _LOST:
        first = session.scalar(select(func.min(LivePick.due_at)).filter_by(rule_id=rule.id, status="waiting"))
        rule.round_at = first and max(first, now())
        if rule.round_at:
            platform.jobs.enqueue_at(session, rule.round_at, ROUND_JOB, rule_id=rule.id, at_us=micros(rule.round_at))


def _in_sample(rule: LiveRule, trace_id: str) -> bool:
    """The same in every process, and each time that the trace changes."""
    draw = int.from_bytes(blake2b(f"{rule.id} {trace_id}".encode(), digest_size=6).digest())
    return draw < rule.sample_rate * 2**48


def _pick(platform: Platform, seen: LiveRule, summaries: Iterable[Summary], *, just_changed: bool) -> None:
    # A run that is paused or still going has no root span yet.
    ended = (each for each in summaries if each.complete and _in_sample(seen, each.trace_id))
    if not (chosen := {each.trace_id: each for each in islice(ended, MOST_WAITING)}):
        return
    with platform.database.write(seen.tenant_id) as session:
        rule = session.get(LiveRule, seen.id, with_for_update=True)
        if rule is None or rule.paused:
            return
        due_at = now() + timedelta(seconds=rule.quiet_seconds)
        for known in session.scalars(select(LivePick).filter_by(rule_id=rule.id).where(LivePick.trace_id.in_(chosen))):
            del chosen[known.trace_id]
            if just_changed and known.status == "waiting":
                known.due_at = due_at
        waiting = session.scalar(select(func.count(LivePick.trace_id)).filter_by(rule_id=rule.id, status="waiting"))
        for each in islice(chosen.values(), max(0, MOST_WAITING - (waiting or 0))):
            pick = LivePick(rule_id=rule.id, trace_id=each.trace_id, began_at=moment_at(each.start_us), due_at=due_at)
            session.add(pick)
        plan_round(platform, session, rule)
        platform.events.publish(rule.tenant_id, "live_scoring", rule.id, session=session)
