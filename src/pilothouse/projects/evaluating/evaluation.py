"""A project's own evaluation, which belongs to its agent."""

from itertools import count

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.evaluations.editing import add_evaluation
from pilothouse.evaluations.models import Evaluation
from pilothouse.llm.endpoints import BUILT_IN
from pilothouse.projects.evaluating.target import ensure_agent
from pilothouse.projects.models import Project
from pilothouse.scoring.criteria import checked


def evaluation_of(session: Session, project: Project) -> Evaluation | None:
    return session.get(Evaluation, project.evaluation_id) if project.evaluation_id else None


def ensure_evaluation(session: Session, project: Project) -> Evaluation:
    """Makes it, with no scenarios, if the project has none. A judge grades each answer against its rubric."""
    if evaluation := evaluation_of(session, project):
        return evaluation
    agent = ensure_agent(session, project)
    taken = set(session.scalars(select(Evaluation.name).where(Evaluation.agent_id == agent.id)))
    names = (f"{project.name} ({number})" if number > 1 else project.name for number in count(1))
    evaluation = Evaluation(
        agent_id=agent.id,
        name=next(name for name in names if name not in taken),
        kind="scenario",
        judge_kind="llm",
        # A judge takes a saved host only when it is named.
        judge_model=None if agent.provider in BUILT_IN else f"{agent.provider}/{agent.model}",
        # The usual limits of time and length would fail an agent for using the app.
        criteria=[each.model_dump(mode="json") for each in checked([{"type": "response_present"}])],
    )
    add_evaluation(session, evaluation)
    project.evaluation_id = evaluation.id
    return evaluation
