"""Finding and changing a project's row."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.grants import Action, Scope
from pilothouse.access.platform import Platform
from pilothouse.agents.models import Agent
from pilothouse.core.errors import NotFound
from pilothouse.projects.models import Project
from pilothouse.sandboxes.models import Sandbox


def find_project(session: Session, project_id: str, *, lock: bool = False) -> Project:
    if project := session.get(Project, project_id, with_for_update=lock) if project_id.isalnum() else None:
        return project
    raise NotFound("There is no such project.")


def load_project(platform: Platform, tenant_id: str, project_id: str) -> Project:
    with platform.database.read(tenant_id) as session:
        return find_project(session, project_id)


def read_project(platform: Platform, caller: Caller, project_id: str) -> Project:
    caller.require_any_scope("runs:read", "evals:write")
    return load_project(platform, caller.tenant_id, project_id)


def permitted_project(
    platform: Platform, caller: Caller, project_id: str, *actions: Action, scope: Scope | None = None
) -> Project:
    """The scope comes first, so that a key without it cannot tell which projects exist."""
    caller.require_scope(scope)
    project = load_project(platform, caller.tenant_id, project_id)
    for action in actions:
        caller.require(action, project, scope=scope)
    return project


def editable_project(platform: Platform, caller: Caller, project_id: str) -> Project:
    return permitted_project(platform, caller, project_id, "edit_evaluations", scope="evals:write")


def agent_of(session: Session, project: Project) -> Agent | None:
    return session.get(Agent, project.agent_id) if project.agent_id else None


def current_sandbox(platform: Platform, project: Project) -> Sandbox | None:
    """Whatever its status."""
    with platform.database.read(project.tenant_id) as session:
        return session.get(Sandbox, project.sandbox_id) if project.sandbox_id else None


@contextmanager
def changing(platform: Platform, tenant_id: str, project_id: str) -> Iterator[tuple[Session, Project]]:
    with platform.database.write(tenant_id) as session:
        project = find_project(session, project_id, lock=True)
        yield session, project
        platform.events.publish(tenant_id, "project", project.id, session=session)
