"""An evaluation's link to the repository that holds its agent."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.core.errors import Invalid
from pilothouse.evaluations.models import Evaluation, EvaluationRun
from pilothouse.evaluations.records import changing, find_evaluation, require_editing, require_reading
from pilothouse.github.repositories import find_repository
from pilothouse.projects.fixing.models import RepositoryLink
from pilothouse.projects.fixing.schemas import Link, LinkedRepository
from pilothouse.projects.models import Project
from pilothouse.sandboxes.models import Sandbox


def link_of(session: Session, evaluation_id: str) -> Link | None:
    """A project's evaluation has the project's, unless it was given another."""
    stored, project = session.get(RepositoryLink, evaluation_id), _project_of(session, evaluation_id)
    if project and (stored is None or stored.repository == project.repository):
        ref = stored.ref if stored else project.install_branch or project.default_ref
        return Link(repository=project.repository, ref=ref, project_id=project.id)
    return Link(repository=stored.repository, ref=stored.ref) if stored else None


def _project_of(session: Session, evaluation_id: str) -> Project | None:
    """That of its agent, or else the one against which it last ran."""
    agent_id = select(Evaluation.agent_id).where(Evaluation.id == evaluation_id).scalar_subquery()
    used = select(Project).join(Sandbox, Sandbox.project_id == Project.id)
    used = used.join(EvaluationRun, EvaluationRun.sandbox_id == Sandbox.id)
    last_used = used.where(EvaluationRun.evaluation_id == evaluation_id).order_by(EvaluationRun.number.desc()).limit(1)
    return session.scalar(select(Project).where(Project.agent_id == agent_id)) or session.scalar(last_used)


def read_link(platform: Platform, caller: Caller, evaluation_id: str) -> Link | None:
    require_reading(caller)
    with platform.database.read(caller.tenant_id) as session:
        return link_of(session, find_evaluation(session, evaluation_id).id)


def link_repository(platform: Platform, caller: Caller, evaluation_id: str, given: LinkedRepository) -> Link | None:
    require_editing(platform, caller, evaluation_id)
    read_link(platform, caller, evaluation_id)
    link = LinkedRepository(repository=find_repository(platform, caller, given.repository).name, ref=given.ref)
    with changing(platform, caller.tenant_id, evaluation_id) as (session, evaluation):
        session.merge(RepositoryLink(tenant_id=caller.tenant_id, evaluation_id=evaluation.id, **dict(link)))
    return read_link(platform, caller, evaluation_id)


def unlink_repository(platform: Platform, caller: Caller, evaluation_id: str) -> None:
    require_editing(platform, caller, evaluation_id)
    with changing(platform, caller.tenant_id, evaluation_id) as (session, evaluation):
        session.execute(delete(RepositoryLink).where(RepositoryLink.evaluation_id == evaluation.id))


def require_linked(session: Session, evaluation_id: str, sandbox: Sandbox) -> None:
    """An evaluation that has no repository yet takes the sandbox's."""
    link = link_of(session, find_evaluation(session, evaluation_id, lock=True).id)
    if link is None:
        session.add(RepositoryLink(evaluation_id=evaluation_id, repository=sandbox.repository, ref=sandbox.branch))
    elif link.repository != sandbox.repository:
        raise Invalid(
            f"This sandbox is of {sandbox.repository}, and the evaluation's repository is {link.repository}. "
            "Choose a sandbox of that, or change the evaluation's repository.",
            code="sandbox_refused",
        )
