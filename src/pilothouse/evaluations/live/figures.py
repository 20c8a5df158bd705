"""A rule's scores over time, and the traces that scored lowest."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Row, func, select

from pilothouse.access.caller import Caller
from pilothouse.core.database import now
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.live.models import WHOLE, LivePick, LiveTally
from pilothouse.evaluations.live.rounds import score_id
from pilothouse.evaluations.live.rules import criteria_of, find_rule
from pilothouse.evaluations.live.schemas import LiveFigures, LiveScores, LiveScoresQuery, LowTrace, Range
from pilothouse.evaluations.records import require_reading
from pilothouse.traces.store.interface import Search, TraceStore, moment_at

# Minutes in a bucket, and buckets.
_RANGES: dict[Range, tuple[int, int]] = {"1h": (5, 12), "24h": (60, 24), "7d": (360, 28), "30d": (1440, 30)}
LOWEST = 20


def live_scores(evaluations: Evaluations, caller: Caller, rule_id: str, query: LiveScoresQuery) -> LiveScores:
    require_reading(caller)
    minutes, buckets = _RANGES[query.range]
    first = int(now().timestamp()) // 60 // minutes - buckets + 1
    times = [moment_at((first + index) * minutes * 60_000_000) for index in range(buckets)]
    bucket = (LiveTally.minute // minutes - first).label("bucket")
    sums = [func.sum(getattr(LiveTally, name)).label(name) for name in ("scored", "passed", "unscored", "total")]
    in_range = LiveTally.minute.between(first * minutes, (first + buckets) * minutes - 1)
    with evaluations.platform.database.read(caller.tenant_id) as session:
        rule = find_rule(session, rule_id)
        tallies = select(LiveTally.key, bucket, *sums).filter_by(rule_id=rule.id).where(in_range)
        by_key = defaultdict(list)
        for row in session.execute(tallies.group_by(LiveTally.key, "bucket")):
            by_key[row.key].append(row)
        since, until = _stretch(times, timedelta(minutes=minutes), query.bucket)
        low = select(LivePick).filter_by(rule_id=rule.id).where(LivePick.score < 1)
        low = low.where(LivePick.began_at >= since, LivePick.began_at < until)
        low = low.where(LivePick.status != "errored") if query.answered else low
        # Some of their traces may have been deleted.
        picks = session.scalars(low.order_by(LivePick.score, LivePick.began_at.desc()).limit(5 * LOWEST)).all()
        skipped = select(func.count(LivePick.trace_id)).filter_by(rule_id=rule.id, status="skipped")
        skipped_count = session.scalar(skipped.where(LivePick.began_at >= times[0])) or 0
    return LiveScores(
        times=times,
        bucket_seconds=minutes * 60,
        overall=_figures(by_key[WHOLE], buckets),
        criteria={each.key: _figures(by_key[each.key], buckets) for each in criteria_of(rule)},
        skipped=skipped_count,
        lowest=_lowest(evaluations.traces.store, caller, list(picks)) if picks else [],
    )


def _stretch(times: list[datetime], size: timedelta, bucket: datetime | None) -> tuple[datetime, datetime]:
    chosen = [each for each in times if each == bucket] or times
    return chosen[0], chosen[-1] + size


def _figures(rows: list[Row[Any]], buckets: int) -> LiveFigures:
    means = {row.bucket: round(row.total / row.scored, 3) for row in rows if row.scored}
    scored = sum(row.scored for row in rows)
    return LiveFigures(
        score=round(sum(row.total for row in rows) / scored, 3) if scored else None,
        scored=scored,
        passed=sum(row.passed for row in rows),
        unscored=sum(row.unscored for row in rows),
        series=[means.get(index) for index in range(buckets)],
    )


def _lowest(store: TraceStore, caller: Caller, picks: list[LivePick]) -> list[LowTrace]:
    """What the traces said is for those who may read traces."""
    trace_ids, may_read = [pick.trace_id for pick in picks], caller.has_scope("traces:read")
    found = store.search(caller.tenant_id, Search(trace_ids=trace_ids), len(trace_ids)).summaries
    summaries = {each.trace_id: each for each in found}
    picks = [pick for pick in picks if pick.trace_id in summaries][:LOWEST]
    scores = store.scores(caller.tenant_id, [pick.trace_id for pick in picks]) if picks else []

    def low_trace(pick: LivePick) -> LowTrace:
        own = [each for each in scores if each.id == score_id(pick.rule_id, pick.trace_id, each.name)]
        reasons = [(each.value, each.comment) for each in own if each.comment and each.value not in (None, 1)]
        summary = summaries[pick.trace_id]
        question, answer = summary.question, summary.answer
        return LowTrace(
            trace_id=pick.trace_id,
            timestamp=pick.began_at,
            score=pick.score or 0,
            scores={each.name: each.value for each in own},
            reason=min(reasons)[1] if reasons and may_read else None,
            error=(summary.error if may_read else None) or summary.error_class,
            input_preview=question.text if question and may_read else None,
            output_preview=answer.text if answer and may_read else None,
        )

    return [low_trace(pick) for pick in picks]
