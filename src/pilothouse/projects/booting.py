"""Gives a project its sandbox."""

import getpass
from typing import Any

from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.core.database import now
from pilothouse.core.errors import Conflict, NotFound
from pilothouse.github.repositories import find_repository
from pilothouse.projects.feature import Projects
from pilothouse.projects.installing.following import follow_install
from pilothouse.projects.models import Project
from pilothouse.projects.records import changing, current_sandbox, permitted_project
from pilothouse.projects.specs import spec_of
from pilothouse.sandboxes.ending import expire
from pilothouse.sandboxes.models import LIVE, Sandbox
from pilothouse.sandboxes.reading import boot_of
from pilothouse.sandboxes.records import find_sandbox, load_sandbox
from pilothouse.sandboxes.starting import draft_sandbox, queue_boot, resume_boot


def boot_project(
    projects: Projects,
    caller: Caller,
    project_id: str,
    *,
    console_url: str | None = None,
    confirm: bool = False,
    from_step: str | None = None,
    anew: bool = False,
) -> Sandbox:
    """The current one while it boots or serves, or that one resumed if its boot was kept, or else a new one."""
    platform, sandboxes = projects.platform, projects.sandboxes
    project = permitted_project(platform, caller, project_id, "run_commands", scope="workflows:run")
    current = current_sandbox(platform, project)
    if current and not anew:
        if current.status in LIVE and current.expires_at > now():
            return current
        if boot_of(sandboxes, current).resumable:
            return resume_boot(sandboxes, caller, current.id, from_step)
    sandboxes.require_running(caller, project)
    if not (confirm or project.confirmed_at or sandboxes.backend.isolates):
        message = f"This runs {project.repository}'s code on this machine as {getpass.getuser()}."
        raise Conflict(message, code="confirmation_required")
    followed = follow_install(projects, project, before_boot=True)
    followed.sandbox_id = project.sandbox_id  # As it was seen, so that a request which came first is noticed.
    return _replace_sandbox(projects, caller, followed, console_url or project.console_url)


def _replace_sandbox(projects: Projects, caller: Caller, seen: Project, console_url: str) -> Sandbox:
    platform, ref = projects.platform, seen.boot_ref
    repository = find_repository(platform, caller, seen.repository)
    sandbox = draft_sandbox(projects.sandboxes, caller, repository, ref, console_url)
    sandbox.project_id, sandbox.boot_spec = seen.id, spec_of(platform, seen, ref).model_dump()
    with changing(platform, caller.tenant_id, seen.id) as (session, project):
        if project.sandbox_id and project.sandbox_id != seen.sandbox_id:
            return find_sandbox(session, project.sandbox_id)  # Another request came first.
        if project.default_ref != seen.default_ref:
            raise Conflict("The project's ref changed meanwhile. Boot it again.")
        stop_sandbox(platform, session, project)
        queue_boot(projects.sandboxes, session, sandbox)
        project.sandbox_id, project.console_url = sandbox.id, console_url
        project.confirmed_at = project.confirmed_at or now()
        for follow in projects.on_new_sandbox:
            follow(session, project)
    caller.record_usage("execution")
    return sandbox


def stop_sandbox(platform: Platform, session: Session, project: Project) -> None:
    if project.sandbox_id:
        expire(platform, session, find_sandbox(session, project.sandbox_id, lock=True))


def on_settled(projects: Projects, tenant_id: str, job: dict[str, Any]) -> None:
    sandbox = load_sandbox(projects.platform, tenant_id, job["sandbox_id"])
    try:
        with changing(projects.platform, tenant_id, sandbox.project_id or "") as (_, project):
            if project.sandbox_id != sandbox.id or sandbox.status != job["status"]:
                return
            if sandbox.status == "ready":
                project.app_models = sandbox.app_models
    except NotFound:
        return
    for react in projects.on_settled:
        react(project, sandbox)
