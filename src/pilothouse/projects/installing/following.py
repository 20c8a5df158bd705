"""Keeps a project in step with its install: the pull request's state, and whether its own ref has the console."""

from contextlib import suppress
from datetime import timedelta

from sqlalchemy import delete
from sqlalchemy.orm import Session

from pilothouse.access.platform import Platform
from pilothouse.core.errors import Conflict, PilothouseError
from pilothouse.github.repositories import Repository, selected_repositories
from pilothouse.projects.feature import Projects
from pilothouse.projects.models import Project
from pilothouse.projects.picking.preflight import preflight_of
from pilothouse.projects.records import changing, load_project
from pilothouse.sandboxes.publishing.models import PullRequest
from pilothouse.sandboxes.publishing.reading import STATE_LASTS, current_pull_requests

SUBJECT_PREFIX = "project:"


def subject_of(project: Project) -> str:
    return SUBJECT_PREFIX + project.id


def follow_install(projects: Projects, project: Project, *, before_boot: bool = False) -> Project:
    """The project as it is then. A boot asks GitHub afresh, as a merged branch is often deleted at once."""
    platform, tenant_id = projects.platform, project.tenant_id
    if project.source != "local":
        state_lasts = timedelta() if before_boot else STATE_LASTS
        if current_pull_requests(projects.sandboxes, tenant_id, subject_of(project), state_lasts)[1]:
            project = load_project(platform, tenant_id, project.id)
    was_merged = project.has_console and project.preflight.get("verdict") == "bootstrap"
    if not project.install_branch and (before_boot or was_merged or project.source == "local"):
        with suppress(PilothouseError):  # A boot names what is wrong with the repository.
            return _follow_ref(projects, project)
    return project


def require_no_open_install(projects: Projects, project: Project) -> None:
    """Its branch is booted in place of any ref, so a run would seem to test a ref that it never checked out."""
    if project.install_branch and (branch := follow_install(projects, project, before_boot=True).install_branch):
        message = f"Boots check out {branch} while its pull request is open. Merge or close that, then change the ref."
        raise Conflict(message, code="pull_request_open")


def _repository_of(platform: Platform, project: Project) -> Repository | None:
    if project.source == "local":
        return Repository(project.repository, "local")
    chosen = selected_repositories(platform, project.tenant_id)
    return next((each for each in chosen if each.name == project.repository), None)


def _follow_ref(projects: Projects, seen: Project) -> Project:
    if not (repository := _repository_of(projects.platform, seen)):
        return seen
    report = preflight_of(projects, seen.tenant_id, repository, seen.default_ref)
    if report.verdict == "unsupported" or report.commit == seen.preflight.get("commit"):
        return seen
    with changing(projects.platform, seen.tenant_id, seen.id) as (_, project):
        if project.default_ref == seen.default_ref:
            project.preflight, project.has_console = report.model_dump(), report.verdict == "supported"
    return project


def follow_pull_request(platform: Platform, session: Session, pull_request: PullRequest) -> None:
    if not pull_request.subject.startswith(SUBJECT_PREFIX):
        return
    if project := session.get(Project, pull_request.subject.removeprefix(SUBJECT_PREFIX), with_for_update=True):
        project.install_branch = pull_request.branch if pull_request.state in ("draft", "open") else None
        if pull_request.state == "merged" and project.default_ref in (None, pull_request.base_branch):
            project.has_console = True
        platform.events.publish(project.tenant_id, "project", project.id, session=session)


def forget_pull_requests(session: Session, project: Project) -> None:
    """They stay as they are on GitHub."""
    session.execute(delete(PullRequest).where(PullRequest.subject == subject_of(project)))
