"""A project's own evaluation, which belongs to its agent."""

from itertools import count

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from pilothouse.access.platform import Platform
from pilothouse.agents.models import Agent
from pilothouse.agents.providers.credentials import effective_source
from pilothouse.agents.schemas import AgentFields
from pilothouse.agents.versions import add_version, apply, summary_of
from pilothouse.evaluations.editing import add_evaluation
from pilothouse.evaluations.models import Evaluation, StoredScenario
from pilothouse.projects.evaluating.target import AUTHOR, ensure_agent, locked_agent
from pilothouse.projects.model_choice import MAKERS, first_model
from pilothouse.projects.models import Project
from pilothouse.projects.records import agent_of, changing
from pilothouse.scoring.criteria import checked


def evaluation_of(session: Session, project: Project) -> Evaluation | None:
    return session.get(Evaluation, project.evaluation_id) if project.evaluation_id else None


def count_enabled(session: Session, evaluation_id: str | None) -> int:
    enabled = select(func.count(StoredScenario.id)).filter_by(evaluation_id=evaluation_id, enabled=True)
    return session.scalar(enabled) or 0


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
        judge_model=_judge_for(agent),
        # The usual limits of time and length would fail an agent for using the app.
        criteria=[each.model_dump(mode="json") for each in checked([{"type": "response_present"}])],
    )
    add_evaluation(session, evaluation)
    project.evaluation_id = evaluation.id
    return evaluation


def adopt_model(platform: Platform, project: Project) -> None:
    """An agent that was made before any provider had credentials takes the first that has, unless one was chosen."""
    tenant_id, usual = project.tenant_id, AgentFields()
    with platform.database.read(tenant_id) as session:
        agent = agent_of(session, project)
    if agent is None or (agent.provider, agent.model) != (usual.provider, usual.model):
        return
    if effective_source(platform, tenant_id, None, agent.provider) != "none":
        return
    if model := first_model(platform, tenant_id):
        with changing(platform, tenant_id, project.id) as (session, project):
            agent = locked_agent(session, project)
            if agent and (summary := summary_of(changed := apply(agent, model._asdict()))):
                add_version(session, agent, summary, AUTHOR, changed)
                platform.events.publish(tenant_id, "agent", agent.id, agent.status, session=session)
                if evaluation := evaluation_of(session, project):
                    evaluation.judge_model = evaluation.judge_model or _judge_for(agent)


def _judge_for(agent: Agent) -> str | None:
    """A judge finds a maker's model by itself, but not one that a host of the team's own serves."""
    return None if agent.provider in MAKERS else f"{agent.provider}/{agent.model}"
