"""An evaluation's link to the repository that holds its agent."""

from sqlalchemy import delete
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.core.errors import Invalid
from pilothouse.evaluations.records import changing, find_evaluation, require_editing, require_reading
from pilothouse.github.repositories import find_repository
from pilothouse.projects.fixing.models import RepositoryLink
from pilothouse.projects.fixing.schemas import LinkedRepository
from pilothouse.sandboxes.models import Sandbox


def link_of(session: Session, evaluation_id: str) -> LinkedRepository | None:
    stored = session.get(RepositoryLink, evaluation_id)
    return LinkedRepository(repository=stored.repository, ref=stored.ref) if stored else None


def read_link(platform: Platform, caller: Caller, evaluation_id: str) -> LinkedRepository | None:
    require_reading(caller)
    with platform.database.read(caller.tenant_id) as session:
        return link_of(session, find_evaluation(session, evaluation_id).id)


def link_repository(
    platform: Platform, caller: Caller, evaluation_id: str, given: LinkedRepository
) -> LinkedRepository:
    require_editing(platform, caller, evaluation_id)
    read_link(platform, caller, evaluation_id)
    link = LinkedRepository(repository=find_repository(platform, caller, given.repository).name, ref=given.ref)
    with changing(platform, caller.tenant_id, evaluation_id) as (session, evaluation):
        session.merge(RepositoryLink(tenant_id=caller.tenant_id, evaluation_id=evaluation.id, **dict(link)))
    return link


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
