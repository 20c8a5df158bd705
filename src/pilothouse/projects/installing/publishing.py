"""Reads, previews and publishes a project's install, through the publisher of sandboxes."""

from collections.abc import Mapping
from dataclasses import replace

from pilothouse.access.caller import Caller
from pilothouse.core.errors import Conflict, Invalid
from pilothouse.projects.app_tools.reading import is_applied
from pilothouse.projects.booting import boot_project
from pilothouse.projects.feature import Projects
from pilothouse.projects.installing.following import follow_install, subject_of
from pilothouse.projects.installing.schemas import Booting, Install
from pilothouse.projects.installing.terms import allowlist_of, bootstrap_in, known_bootstrap, terms_of
from pilothouse.projects.installing.wording import before_deploying, suggested_wording
from pilothouse.projects.models import Project
from pilothouse.projects.records import current_sandbox, permitted_project
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.publishing import requesting
from pilothouse.sandboxes.publishing.models import PullRequest
from pilothouse.sandboxes.publishing.patches import patch_of
from pilothouse.sandboxes.publishing.preview import preview
from pilothouse.sandboxes.publishing.reading import publishing_of
from pilothouse.sandboxes.publishing.records import latest_of
from pilothouse.sandboxes.publishing.schemas import ChangesPreview, PatchRequest, PreviewRequest, PublishRequest
from pilothouse.sandboxes.publishing.terms import Terms
from pilothouse.sandboxes.reading import sandbox_row
from pilothouse.sandboxes.records import load_sandbox

INSTALLED = "This repository has Pilothouse already. Publish further changes from its sandbox's Pull request tab."
OUTDATED = "The sandbox has another branch, or other App data, than the project boots now. Boot the project afresh."


def read_install(projects: Projects, caller: Caller, project_id: str) -> Install:
    platform = projects.platform
    project = follow_install(projects, permitted_project(platform, caller, project_id, scope="runs:read"))
    sandbox = current_sandbox(platform, project)
    state = publishing_of(projects.sandboxes, caller, sandbox, subject_of(project))
    bootstrap = known_bootstrap(projects, project, sandbox)
    is_ours = not _is_installed(project) or bool(bootstrap and bootstrap.paths)
    is_outdated = sandbox is not None and sandbox.is_ready and _is_outdated(projects, project, sandbox)
    if reason := INSTALLED if _is_installed(project) else OUTDATED if is_outdated else None:
        state.available, state.patch_available, state.unavailable_because = False, False, reason
    return Install(
        **dict(state),
        status="proposed" if project.install_branch else "installed" if project.has_console else "not_installed",
        allowlist=allowlist_of(project, bootstrap),
        sandbox_outdated=is_outdated,
        suggested=suggested_wording(platform, project, bootstrap),
        before_deploying=before_deploying(project, bootstrap) if is_ours else [],
    )


def preview_install(
    projects: Projects, caller: Caller, project_id: str, asked: PreviewRequest
) -> ChangesPreview | Booting:
    project, sandbox = _source(projects, caller, _readable(projects, caller, project_id))
    if not sandbox.is_ready:
        return Booting(sandbox=sandbox_row(sandbox))
    terms = terms_of(projects, project, sandbox, bootstrap_in(projects, project, sandbox))
    return preview(projects.sandboxes, caller, sandbox, terms, asked)


def patch_install(
    projects: Projects,
    caller: Caller,
    project_id: str,
    digests: Mapping[str, str | None],
    asked: PatchRequest,
    *,
    boots: bool = True,
) -> str | Booting:
    """Paths that are named with no digest need not be the whole install."""
    project, sandbox = _source(projects, caller, _readable(projects, caller, project_id), boots=boots)
    if not sandbox.is_ready:
        return Booting(sandbox=sandbox_row(sandbox))
    terms = terms_of(projects, project, sandbox, bootstrap := bootstrap_in(projects, project, sandbox))
    if None in digests.values():
        terms = replace(terms, required=())
    elif sandbox.repository_ref == project.default_ref:
        wording = suggested_wording(projects.platform, project, bootstrap)
        body = asked.body if "body" in asked.model_fields_set else wording.body
        asked = asked.model_copy(update={"title": asked.title or wording.title, "body": body})
    return patch_of(projects.sandboxes, caller, sandbox, terms, digests, asked)


def publish_install(
    projects: Projects, caller: Caller, project_id: str, asked: PublishRequest
) -> tuple[PullRequest | None, Sandbox]:
    """With no pull request, the sandbox is still booting, and nothing was queued."""
    project = permitted_project(
        projects.platform, caller, project_id, "publish_pull_request", "run_commands", scope="workflows:run"
    )
    if project.source == "local":
        raise Invalid("This project is a folder, which has no pull requests. Download a patch.", code="cannot_write")
    if not asked.files:  # Only a pull request is opened, for which no checkout is read.
        if not (published := _published(projects, project)):
            raise Invalid("No branch has been published yet. Open a draft pull request first.", code="no_pull_request")
        sandbox = load_sandbox(projects.platform, caller.tenant_id, published.sandbox_id)
        return requesting.publish(projects.sandboxes, caller, sandbox, Terms(subject_of(project)), asked), sandbox
    project, sandbox = _source(projects, caller, project, is_new=not asked.update)
    if not sandbox.is_ready:
        return None, sandbox
    terms = terms_of(projects, project, sandbox, bootstrap := bootstrap_in(projects, project, sandbox))
    if not asked.update and "body" not in asked.model_fields_set:
        asked = asked.model_copy(update={"body": suggested_wording(projects.platform, project, bootstrap).body})
    return requesting.publish(projects.sandboxes, caller, sandbox, terms, asked), sandbox


def _readable(projects: Projects, caller: Caller, project_id: str) -> Project:
    return permitted_project(projects.platform, caller, project_id, "run_commands", scope="workflows:run")


def _source(
    projects: Projects, caller: Caller, project: Project, *, boots: bool = True, is_new: bool = False
) -> tuple[Project, Sandbox]:
    """The sandbox that the install is read from. Where none serves, it is one that is still booting."""
    project = follow_install(projects, project)
    if _is_installed(project):
        raise Invalid(INSTALLED, code="already_installed")
    if is_new and project.install_branch:
        message = f"The install pull request of {project.install_branch} is open. Update it, or close it first."
        raise Conflict(message, code="pull_request_open")
    sandbox = current_sandbox(projects.platform, project)
    if sandbox is None or not sandbox.is_ready:
        if not boots:
            raise Invalid("No sandbox of the project serves. Boot it first.", code="sandbox_refused")
        sandbox = boot_project(projects, caller, project.id)
    if sandbox.is_ready and _is_outdated(projects, project, sandbox):
        raise Conflict(OUTDATED, code="sandbox_outdated")
    return project, sandbox


def _is_installed(project: Project) -> bool:
    return project.has_console and not project.install_branch


def _is_outdated(projects: Projects, project: Project, sandbox: Sandbox) -> bool:
    if not is_applied(project, sandbox):  # Its tools may read columns that were taken back since.
        return True
    if sandbox.repository_ref == project.boot_ref:
        return False
    # The sandbox that opened the pull request may go on updating it.
    published = _published(projects, project) if project.install_branch else None
    return published is None or published.base_commit != sandbox.commit


def _published(projects: Projects, project: Project) -> PullRequest | None:
    with projects.platform.database.read(project.tenant_id) as session:
        return latest_of(session, subject_of(project), with_branch=True)
