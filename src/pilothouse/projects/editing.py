"""Creates, changes and deletes projects."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.core.database import new_id
from pilothouse.core.errors import Conflict, Invalid
from pilothouse.github.choosing import select_repository
from pilothouse.github.repositories import Repository, find_repository, look_up_repository
from pilothouse.projects.booting import stop_sandbox
from pilothouse.projects.evaluating.target import ensure_agent, follow_sandbox, set_target
from pilothouse.projects.feature import Projects
from pilothouse.projects.installing.following import require_no_open_install
from pilothouse.projects.model_choice import first_model
from pilothouse.projects.models import Project, ProjectSecret
from pilothouse.projects.picking.checklist import require_checklist
from pilothouse.projects.picking.preflight import preflight_of
from pilothouse.projects.picking.schemas import PreflightReport
from pilothouse.projects.records import changing, editable_project
from pilothouse.projects.schemas import LONGEST_NAME, NewProject, ProjectChange
from pilothouse.projects.secrets.permissions import require_managing
from pilothouse.projects.secrets.saving import check_secrets, put_secrets
from pilothouse.projects.secrets.schemas import SecretWarning
from pilothouse.projects.secrets.storing import forget_value


def create_project(
    projects: Projects, caller: Caller, new: NewProject, console_url: str
) -> tuple[Project, list[SecretWarning]]:
    """With its secrets, its agent and its repository's selection, or with none of them."""
    platform = projects.platform
    caller.require("edit_evaluations", scope="evals:write")
    repository = look_up_repository(platform, caller, new.repository)
    require_checklist(projects.sandboxes, caller.tenant_id, console_url)
    caller.check_quota("project")
    project = Project(
        id=new_id(),
        name=new.name or repository.name.rpartition("/")[2][:LONGEST_NAME],
        repository=repository.name,
        source=repository.source,
        start_url=new.start_url,
        replays_at_once=new.replays_at_once,
        console_url=console_url,
        actor_id=caller.actor_id,
    )
    warnings = check_secrets(platform, caller, project, new.secrets)
    _adopt(project, _bootable(projects, caller, repository, new.default_ref))
    model = first_model(platform, caller.tenant_id)
    with platform.database.write(caller.tenant_id) as session:
        select_repository(platform, session, repository)
        session.add(project)
        session.flush()
        put_secrets(platform, session, project, new.secrets, caller.label)
        ensure_agent(session, project, model)
        platform.events.publish(caller.tenant_id, "project", project.id, session=session)
    caller.record_usage("project")
    return project, warnings


def change_project(projects: Projects, caller: Caller, project_id: str, change: ProjectChange) -> Project:
    platform, report = projects.platform, None
    seen, secrets = _to_edit(platform, caller, project_id)
    if "default_ref" in change.model_fields_set and change.default_ref != seen.default_ref:
        for secret in secrets:  # Whoever can push to the ref can read them.
            require_managing(caller, secret)
        require_no_open_install(projects, seen)
        report = _bootable(projects, caller, find_repository(platform, caller, seen.repository), change.default_ref)
    with changing(platform, caller.tenant_id, project_id) as (session, project):
        for name, value in change.model_dump(exclude={"default_ref"}, exclude_none=True).items():
            setattr(project, name, value)
        if report:
            _require_no_new_secret(session, project, secrets)
            _adopt(project, report)
            stop_sandbox(platform, session, project)
            if project.synced_agent and not project.has_console:
                set_target(session, project, None)
    return project


def delete_project(projects: Projects, caller: Caller, project_id: str) -> None:
    """Its agent and its evaluation stay, with their runs."""
    platform = projects.platform
    _, secrets = _to_edit(platform, caller, project_id)
    for secret in secrets:
        caller.require("manage_project_secrets", secret)
    with changing(platform, caller.tenant_id, project_id) as (session, project):
        _require_no_new_secret(session, project, secrets)
        stop_sandbox(platform, session, project)
        for end in projects.on_delete:
            end(session, project)
        forget_value(platform, session, project, *platform.vault.names(session, project.vault_prefix))
        project.sandbox_id = None
        follow_sandbox(session, project)
        session.delete(project)


def _to_edit(platform: Platform, caller: Caller, project_id: str) -> tuple[Project, list[ProjectSecret]]:
    project = editable_project(platform, caller, project_id)
    with platform.database.read(caller.tenant_id) as session:
        return project, _secrets_of(session, project)


def _secrets_of(session: Session, project: Project) -> list[ProjectSecret]:
    return list(session.scalars(select(ProjectSecret).filter_by(project_id=project.id)))


def _require_no_new_secret(session: Session, project: Project, checked: list[ProjectSecret]) -> None:
    known = {(secret.name, secret.source) for secret in checked}
    if any((secret.name, secret.source) not in known for secret in _secrets_of(session, project)):
        raise Conflict("The project's secrets changed meanwhile. Try again.")


def _bootable(projects: Projects, caller: Caller, repository: Repository, ref: str | None) -> PreflightReport:
    report = preflight_of(projects, caller.tenant_id, repository, ref)
    if report.verdict == "unsupported":
        raise Invalid(report.reason, code="unsupported_repository")
    return report


def _adopt(project: Project, report: PreflightReport) -> None:
    project.default_ref, project.preflight = report.ref, report.model_dump()
    project.has_console = report.verdict == "supported"
