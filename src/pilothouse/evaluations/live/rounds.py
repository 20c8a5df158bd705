"""One round of a rule: scoring the picks that are due, and keeping what came of them."""

import asyncio
import logging
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from hashlib import blake2b

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from pilothouse.core.database import now
from pilothouse.core.errors import Overloaded
from pilothouse.evaluations.generations import read_generation
from pilothouse.evaluations.live.budget import CAP_REACHED, Budget
from pilothouse.evaluations.live.models import TALLY_MINUTES, WHOLE, LivePick, LiveRule, LiveTally
from pilothouse.evaluations.live.picking import REMEMBERED, plan_round
from pilothouse.runs.feature import Runs
from pilothouse.scoring.judge import Judge
from pilothouse.scoring.results import PASS_MARK, Grade, Result
from pilothouse.scoring.scenarios import Criterion
from pilothouse.scoring.scorer import score_sample
from pilothouse.traces.store.interface import Score, micros

logger = logging.getLogger(__name__)

# A round is short, since other jobs wait for its thread.
_BY_RULES, _BY_JUDGE = 200, 8
_LONGEST_COMMENT = 2000
_OVER = ("passed", "failed", "errored", "unscored", "skipped")


def score_id(rule_id: str, trace_id: str, key: str) -> str:
    """Fixed, so that a round which was cut off adds no score a second time."""
    return blake2b(f"{rule_id} {trace_id} {key}".encode(), digest_size=12).hexdigest()


def run_round(runs: Runs, tenant_id: str, rule_id: str, at_us: int) -> None:
    with runs.platform.database.read(tenant_id) as session:
        rule = session.get(LiveRule, rule_id)
        if rule is None or not _is_planned_for(rule, at_us):
            return
        due = select(LivePick.trace_id).filter_by(rule_id=rule_id, status="waiting").where(LivePick.due_at <= now())
        trace_ids = session.scalars(due.order_by(LivePick.due_at).limit(_BY_JUDGE if rule.judge else _BY_RULES)).all()
    results = runs.loop.wait_for(_score(runs, rule, trace_ids))
    with runs.platform.database.write(tenant_id) as session:
        if (rule := session.get(LiveRule, rule_id, with_for_update=True)) is None:
            return
        _keep(runs, session, rule, results)
        over = LivePick.status.in_(_OVER) & (LivePick.due_at < now() - REMEMBERED)
        session.execute(delete(LivePick).filter_by(rule_id=rule_id).where(over))
        if _is_planned_for(rule, at_us):
            rule.round_at = None
            plan_round(runs.platform, session, rule)


def _is_planned_for(rule: LiveRule, at_us: int) -> bool:
    return rule.round_at is not None and micros(rule.round_at) == at_us


async def _score(runs: Runs, rule: LiveRule, trace_ids: Sequence[str]) -> dict[str, Result | None]:
    criteria = [Criterion.model_validate(each) for each in rule.criteria]
    by_rules = [each for each in criteria if each.type != "llm_judge"]
    budget = Budget(runs, rule, rule.judge) if rule.judge else None

    async def score(trace_id: str) -> Result | None:
        judge = Judge(rule.judge, partial(budget.ask, trace_id)) if rule.judge and budget else None
        if judge:
            judge.refinements_left = 0  # Nobody would read its advice.
        try:
            found = await runs.in_worker(read_generation, runs.traces, rule.tenant_id, trace_id)
            if found and not found.replay.error:
                return await score_sample(*found, criteria=criteria, judge=judge)
            # A failed run needs no call to score 0, so past the cap such runs would be all that a judged chart showed.
            return await score_sample(*found, criteria=by_rules) if found and by_rules else None
        except Overloaded:
            raise
        except Exception:  # One odd trace must not hold up those behind it.
            logger.exception("The trace %s could not be scored.", trace_id)
            return None

    # Without a judge there is nothing to wait for, and the runs' own steps need the workers.
    results = await asyncio.gather(*map(score, trace_ids)) if budget else [await score(each) for each in trace_ids]
    return dict(zip(trace_ids, results, strict=True))


def _keep(runs: Runs, session: Session, rule: LiveRule, results: dict[str, Result | None]) -> None:
    """Under the rule's lock, and only for picks that still wait: of two rounds that overlap, one counts."""
    waiting = select(LivePick).filter_by(rule_id=rule.id, status="waiting").where(LivePick.trace_id.in_(results))
    scores: list[Score] = []
    tallies = _Tallies(session, rule.id)
    for pick in session.scalars(waiting).all():
        if (result := results[pick.trace_id]) is None:
            pick.status = "skipped"
            continue
        pick.status, pick.score = result.status, result.score
        tallies.add(pick.began_at, WHOLE, None if pick.status == "unscored" else pick.score, pick.status == "passed")
        for key, value in result.scores.items():
            tallies.add(pick.began_at, key, value, value is not None and value >= PASS_MARK)
            grade = result.grades.get(key, Grade())
            if key in result.grades and not _was_capped(grade):
                rule.problem = grade.problem and grade.problem[:_LONGEST_COMMENT]
            if not _was_capped(grade):
                scores.append(_as_score(rule, pick.trace_id, key, value, grade))
    if scores:
        store = runs.traces.store
        stored = {each.id for each in store.scores(rule.tenant_id, list(results))}
        store.add_score(rule.tenant_id, *(each for each in scores if each.id not in stored))
    runs.platform.events.publish(rule.tenant_id, "live_scoring", rule.id, session=session)


def _was_capped(grade: Grade) -> bool:
    return CAP_REACHED in (grade.problem or "")


def _as_score(rule: LiveRule, trace_id: str, key: str, value: float | None, grade: Grade) -> Score:
    comment = (grade.reason if value is not None else f"Not scored. {grade.problem or ''}".strip()) or ""
    author = f"Live scoring: {rule.name}"
    return Score(
        score_id(rule.id, trace_id, key), trace_id, key, value, comment[:_LONGEST_COMMENT] or None, None, author, now()
    )


class _Tallies:
    def __init__(self, session: Session, rule_id: str) -> None:
        self._session, self._rule_id = session, rule_id
        self._rows: dict[tuple[int, str], LiveTally] = {}

    def add(self, began_at: datetime, key: str, value: float | None, passed: bool) -> None:
        minute = int(began_at.timestamp()) // 60 // TALLY_MINUTES * TALLY_MINUTES
        if (row := self._rows.get((minute, key))) is None:
            with self._session.no_autoflush:
                row = self._session.get(LiveTally, (self._rule_id, minute, key))
            row = row or LiveTally(
                rule_id=self._rule_id, minute=minute, key=key, scored=0, passed=0, unscored=0, total=0
            )
            self._session.add(self._rows.setdefault((minute, key), row))
        row.scored += value is not None
        row.unscored += value is None
        row.passed += passed
        row.total += value or 0
