"""Creates, changes and deletes projects."""

from pilothouse.access.caller import Caller
from pilothouse.github.repositories import find_repository
from pilothouse.projects.feature import Projects
from pilothouse.projects.models import Project
from pilothouse.projects.schemas import NewProject


def create_project(projects: Projects, caller: Caller, new: NewProject, console_url: str) -> Project:
    platform = projects.platform
    caller.require("edit_evaluations", scope="evals:write")
    repository = find_repository(platform, caller, new.repository)
    project = Project(
        name=new.name or repository.name.rpartition("/")[2],
        repository=repository.name,
        source=repository.source,
        default_ref=new.default_ref,
        start_url=new.start_url,
        console_url=console_url,
        actor_id=caller.actor_id,
    )
    with platform.database.write(caller.tenant_id) as session:
        session.add(project)
        session.flush()
        platform.events.publish(caller.tenant_id, "project", project.id, session=session)
    return project
