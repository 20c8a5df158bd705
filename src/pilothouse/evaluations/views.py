"""Runs as lists show them, in the same few queries however many there are."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import and_, func, select
from sqlalchemy.orm import Session, aliased

from pilothouse.agents.models import Agent, AgentVersion
from pilothouse.agents.releases import state_of
from pilothouse.core.errors import NotFound
from pilothouse.evaluations.figures import TOTALS
from pilothouse.evaluations.models import Evaluation, EvaluationRun, StoredResult
from pilothouse.evaluations.run_schemas import Delta, EvaluationRunSummary, Passes, ScoredVersion
from pilothouse.evaluations.summaries import Totals, percent

_AS_STORED = {*EvaluationRunSummary.model_fields} & {*EvaluationRun.__mapper__.columns.keys()} - {"agent_version"}


def run_summary(session: Session, run: EvaluationRun) -> EvaluationRunSummary:
    if not (found := run_summaries(session, [run])):
        raise NotFound("There is no such evaluation.")
    return found[0]


def run_summaries(session: Session, runs: Sequence[EvaluationRun]) -> list[EvaluationRunSummary]:
    """It leaves out a run that has been deleted since it was read."""
    if not runs:
        return []
    versions = _versions(session, runs)
    runs = [run for run in runs if run.id in versions]
    earlier = runs_before(session, [run for run in runs if run.status == "complete"])
    totals = _totals(session, [*runs, *earlier.values()])
    return [
        EvaluationRunSummary(
            **{name: getattr(run, name) for name in _AS_STORED},
            passed=(own := totals[run.id]).passed,
            pass_rate=percent(own.passed, own.total),
            avg_score=own.avg_score,
            per_model=own.per_model,
            delta=_delta(run, earlier[run.id], totals) if run.id in earlier else None,
            agent_version=_scored_version(versions[run.id][1]),
            version_state=state_of(*versions[run.id]),
            sandbox=run.selection["sandbox"] if run.sandbox_id else None,
            published=run.published_id is not None,
            started_by=run.actor_name,
        )
        for run in runs
    ]


def runs_before(session: Session, runs: Sequence[EvaluationRun]) -> dict[str, EvaluationRun]:
    """By each run's id, the complete run before it. One of the agent itself passes over those against a sandbox."""
    later, other = aliased(EvaluationRun), aliased(EvaluationRun)
    number = select(func.max(other.number)).where(
        other.evaluation_id == later.evaluation_id, other.number < later.number, other.status == "complete"
    )
    tries_a_change = later.sandbox_id.is_not(None) & ~later.is_own_sandbox
    alike = number.where(other.sandbox_id.is_(None) | other.is_own_sandbox | tries_a_change)
    wanted = func.coalesce(*(each.correlate(later).scalar_subquery() for each in (alike, number)))
    is_before = and_(EvaluationRun.evaluation_id == later.evaluation_id, EvaluationRun.number == wanted)
    pairs = select(later.id, EvaluationRun).select_from(later).join(EvaluationRun, is_before)
    return dict(session.execute(pairs.where(later.id.in_([run.id for run in runs]))).all())


def _versions(session: Session, runs: Sequence[EvaluationRun]) -> dict[str, tuple[Agent, AgentVersion | None]]:
    scored = and_(AgentVersion.agent_id == Agent.id, AgentVersion.number == EvaluationRun.agent_version)
    wanted = (
        select(EvaluationRun.id, Agent, AgentVersion)
        .select_from(EvaluationRun)
        .join(Evaluation, Evaluation.id == EvaluationRun.evaluation_id)
        .join(Agent, Agent.id == Evaluation.agent_id)
        .outerjoin(AgentVersion, scored)
        .where(EvaluationRun.id.in_([run.id for run in runs]))
    )
    return {id: (agent, version) for id, agent, version in session.execute(wanted)}


def _scored_version(version: AgentVersion | None) -> ScoredVersion | None:
    if version is None:
        return None
    digest, revision = version.release_digest, version.revision
    return ScoredVersion(
        id=version.id, number=version.number, release_digest=digest, revision=revision, release=bool(digest)
    )


def _totals(session: Session, runs: Sequence[EvaluationRun]) -> dict[str, Totals]:
    """A run that has no summary yet has its results counted."""
    totals = {run.id: Totals.model_validate(run.scores[TOTALS]) for run in runs if TOTALS in run.scores}
    counted = {
        run.id: Totals(per_model={each["label"]: Passes(passed=0, total=0) for each in run.terms["candidates"]})
        for run in runs
        if run.id not in totals
    }
    if counted:
        columns = (StoredResult.run_id, StoredResult.label, StoredResult.status)
        verdict = StoredResult.overruling["passed"].as_boolean().label("overruled")
        counts = select(*columns, verdict, func.count()).where(StoredResult.run_id.in_(counted))
        for run_id, label, status, overruled, count in session.execute(counts.group_by(*columns, "overruled")):
            passes = counted[run_id].per_model.setdefault(label, Passes(passed=0, total=0))
            passes.total += count
            passes.passed += count if (status == "passed" if overruled is None else overruled) else 0
    return totals | counted


def _delta(run: EvaluationRun, before: EvaluationRun, totals: dict[str, Totals]) -> Delta:
    now, then = totals[run.id], totals[before.id]
    sizes = [(each.scenario_count, len(own.per_model), own.total) for each, own in ((run, now), (before, then))]
    chosen = _chosen(run), _chosen(before)
    partial = sizes[0] != sizes[1] or (all(chosen) and chosen[0] != chosen[1])
    passed = None if partial else now.passed - then.passed
    return Delta(against=before.number, against_id=before.id, passed=passed, partial=partial)


def _chosen(run: EvaluationRun) -> dict[str, Any]:
    """Empty for a run of the whole suite."""
    named = {name: run.selection.get(name) for name in ("group", "keys", "scenario_ids")}
    return {name: set(value) if isinstance(value, list) else value for name, value in named.items() if value}
