"""Explorations, as a caller sees them."""

from collections.abc import Sequence

from sqlalchemy import func, or_, select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.evaluations.records import require_reading
from pilothouse.projects.evaluating.evaluation import count_enabled
from pilothouse.projects.explorations.allowances import preselect_limit, runs_remaining
from pilothouse.projects.explorations.models import Exploration, StoredCandidate
from pilothouse.projects.explorations.records import find_exploration, receiving_evaluation, stored_candidates
from pilothouse.projects.explorations.schemas import (
    CandidateCounts,
    CandidateRow,
    ExplorationList,
    ExplorationQuery,
    ExplorationReview,
    ExplorationRow,
    ExploredProject,
    ReceivingEvaluation,
)
from pilothouse.projects.models import Project
from pilothouse.recordings.models import Recording
from pilothouse.traces.store.interface import moment_at


def list_explorations(platform: Platform, caller: Caller, query: ExplorationQuery) -> ExplorationList:
    require_reading(caller)
    wanted = []
    if query.project_id:
        wanted.append(Exploration.project_id == query.project_id)
    if query.evaluation_id:
        owners = select(Project.id).filter_by(evaluation_id=query.evaluation_id)
        wanted.append(or_(Exploration.evaluation_id == query.evaluation_id, Exploration.project_id.in_(owners)))
    newest = select(Exploration).where(*wanted).order_by(Exploration.created_at.desc(), Exploration.id)
    with platform.database.read(caller.tenant_id) as session:
        found = session.scalars(newest.offset(query.offset).limit(query.limit)).all()
        total = session.scalar(select(func.count(Exploration.id)).where(*wanted))
        return ExplorationList(explorations=_rows(session, found), total=total or 0)


def read_review(platform: Platform, caller: Caller, exploration_id: str) -> ExplorationReview:
    require_reading(caller)
    with platform.database.read(caller.tenant_id) as session:
        exploration = find_exploration(session, exploration_id)
        (row,) = _rows(session, [exploration])
        candidates = [candidate_row(exploration, each) for each in stored_candidates(session, exploration.id)]
        project = session.get(Project, exploration.project_id) if exploration.project_id else None
        evaluation = _receiving(session, exploration)
        recording = session.get(Recording, exploration.recording_id) if exploration.recording_id else None
    limit = preselect_limit(platform, caller.tenant_id)
    promising = [each.id for each in candidates if (each.state, each.verdict) == ("proposed", "answerable")]
    return ExplorationReview(
        exploration=row,
        candidates=candidates,
        project=project and ExploredProject(id=project.id, name=project.name),
        evaluation=evaluation,
        preselect_limit=limit,
        preselected_ids=promising[:limit],
        runs_remaining=runs_remaining(platform, caller.tenant_id),
        recording_started_at=recording and moment_at(recording.start_ms * 1000),
    )


def exploration_row(platform: Platform, exploration: Exploration) -> ExplorationRow:
    with platform.database.read(exploration.tenant_id) as session:
        return _rows(session, [exploration])[0]


def candidate_row(exploration: Exploration, stored: StoredCandidate) -> CandidateRow:
    own = {name: getattr(stored, name) for name in CandidateRow.model_fields if name != "scenario_key"}
    candidate = CandidateRow(**own, scenario_key=stored.key if stored.state == "accepted" else None)
    if candidate.provenance.recording_id != exploration.recording_id:  # It has been deleted since.
        candidate.provenance.recording_id = candidate.provenance.range = None
    return candidate


def _rows(session: Session, explorations: Sequence[Exploration]) -> list[ExplorationRow]:
    by_state = (StoredCandidate.exploration_id, StoredCandidate.state)
    counts: dict[str, dict[str, int]] = {each.id: {} for each in explorations}
    counted = select(*by_state, func.count()).where(StoredCandidate.exploration_id.in_(counts)).group_by(*by_state)
    for exploration_id, state, count in session.execute(counted):
        counts[exploration_id][state] = count
    of_projects = select(Project.id, Project.evaluation_id).where(Project.id.in_({e.project_id for e in explorations}))
    evaluations = {each.id: each.evaluation_id for each in session.execute(of_projects)}
    rows = [ExplorationRow.model_validate(each) for each in explorations]
    for row in rows:
        row.counts = CandidateCounts(total=sum(counts[row.id].values()), **counts[row.id])
        row.evaluation_id = row.evaluation_id or evaluations.get(row.project_id)
    return rows


def _receiving(session: Session, exploration: Exploration) -> ReceivingEvaluation | None:
    if (evaluation := receiving_evaluation(session, exploration)) is None:
        return None
    return ReceivingEvaluation(
        id=evaluation.id,
        name=evaluation.name,
        agent_id=evaluation.agent_id,
        enabled_scenario_count=count_enabled(session, evaluation.id),
        model_count=len(evaluation.compare_models) or 1,
        trials=evaluation.trials,
    )
