"""A condition's figure, as the Metrics and Live scoring pages count it."""

from typing import NamedTuple

from sqlalchemy import func, select

from pilothouse.alerts.schemas import Condition
from pilothouse.core.database import now
from pilothouse.evaluations.live.models import TALLY_MINUTES, WHOLE, LivePick, LiveTally
from pilothouse.metrics.period import Period
from pilothouse.metrics.table import Table
from pilothouse.metrics.window import Window
from pilothouse.traces.feature import Traces
from pilothouse.traces.senders import LIVE_SOURCES
from pilothouse.traces.store.interface import Label, Search, moment_at

# A live score that is narrowed by service or environment is the mean of these newest scores at most.
MOST_SCORES = 2000


class Reading(NamedTuple):
    value: float | None
    # Requests, or scored traces.
    samples: int


class Gauge:
    """For one check of one tenant. Conditions with the same window share a read of the store."""

    def __init__(self, traces: Traces, tenant_id: str) -> None:
        self._traces, self._tenant_id = traces, tenant_id
        self._minute = int(now().timestamp()) // 60
        self._tables: dict[Window, Table] = {}

    def read(self, condition: Condition) -> Reading:
        return self._live_score(condition) if condition.metric == "live_score" else self._traffic(condition)

    def _traffic(self, condition: Condition) -> Reading:
        # The buckets of the Metrics page's hour and day, which the store keeps current anyway.
        size = 1 if condition.window_minutes <= 60 else 15
        buckets = condition.window_minutes // size
        window = Window("custom", size, self._minute // size - buckets + 1, buckets)
        if window not in self._tables:
            aggregate = self._traces.store.aggregate(self._tenant_id, size, window.first, window.last)
            self._tables[window] = Table.of(aggregate)
        totals = Period(self._tables[window].where(lambda label: _covers(condition, label)), window).totals()
        has_value = totals["requests"] or condition.metric == "cost"
        return Reading(totals[condition.metric] if has_value else None, totals["requests"])

    def _live_score(self, condition: Condition) -> Reading:
        since = (self._minute - condition.window_minutes + 1) // TALLY_MINUTES * TALLY_MINUTES
        if condition.service or condition.environment:
            total, scored = self._narrowed_scores(condition, since)
        else:
            sums = select(func.sum(LiveTally.total), func.sum(LiveTally.scored)).where(LiveTally.minute >= since)
            with self._traces.platform.database.read(self._tenant_id) as session:
                total, scored = session.execute(sums.filter_by(rule_id=condition.live_rule_id, key=WHOLE)).one()
        return Reading(round(total / scored, 3), scored) if scored else Reading(None, 0)

    def _narrowed_scores(self, condition: Condition, since_minute: int) -> tuple[float, int]:
        """The tallies know no service or environment, so the store says which scored traces have them."""
        since = moment_at(since_minute * 60_000_000)
        newest = (
            select(LivePick.trace_id, LivePick.score)
            .where(LivePick.rule_id == condition.live_rule_id, LivePick.score.is_not(None))
            .where(LivePick.status.in_(("passed", "failed", "errored")), LivePick.began_at >= since)
            .where(LivePick.due_at >= since)  # Follows from the last, and has an index.
            .order_by(LivePick.began_at.desc())
        )
        with self._traces.platform.database.read(self._tenant_id) as session:
            scores = dict(session.execute(newest.limit(MOST_SCORES)).all())
        if not scores:
            return 0, 0
        equal = condition.model_dump(include={"service", "environment"}, exclude_none=True)
        found = self._traces.store.search(self._tenant_id, Search(trace_ids=list(scores), equal=equal), len(scores))
        return sum(scores[each.trace_id] or 0 for each in found.summaries), len(found.summaries)


def _covers(condition: Condition, label: Label) -> bool:
    return (
        label.source in (condition.sources or LIVE_SOURCES)
        and condition.agent in (None, label.agent)
        and condition.service in (None, label.service)
        and condition.environment in (None, label.environment)
    )


def is_past(condition: Condition, value: float | None) -> bool:
    if value is None:
        return False
    return value < condition.threshold if condition.metric == "live_score" else value > condition.threshold


def is_enough(condition: Condition, samples: int) -> bool:
    """A sum needs no sample: one request can cost too much."""
    return condition.metric == "cost" or samples >= condition.min_samples
