"""The browser of a project's sandbox, for its walks and its evaluation runs."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.browser.tools import Group
from pilothouse.core.database import now
from pilothouse.core.errors import Conflict
from pilothouse.evaluations.models import UNFINISHED, EvaluationRun
from pilothouse.projects.explorer.credentials import SHORTEST_MASKED, masked_values, saved_sign_in
from pilothouse.projects.feature import Projects
from pilothouse.projects.models import Project
from pilothouse.projects.records import current_sandbox
from pilothouse.projects.secrets.environment import boot_variables
from pilothouse.runs.browsing.borrowing import is_driven
from pilothouse.sandboxes.browsing.driving import hide_from_models
from pilothouse.sandboxes.browsing.ending import current_browser, end
from pilothouse.sandboxes.browsing.models import SandboxBrowser
from pilothouse.sandboxes.browsing.starting import start_browser
from pilothouse.sandboxes.models import Sandbox

RELEASE_JOB = "projects.release_browser"
ASKED_AGAIN_AFTER = timedelta(seconds=2)


class ProjectBrowser(NamedTuple):
    browser: SandboxBrowser
    was_started: bool


def serving_sandbox(platform: Platform, project: Project) -> Sandbox:
    if (sandbox := current_sandbox(platform, project)) is None or not sandbox.is_ready:
        raise Conflict("The project's app is not running. Boot it first.", code="sandbox_not_ready")
    return sandbox


def project_browser(
    projects: Projects, caller: Caller, project: Project, sandbox: Sandbox, *, capabilities: Collection[Group] = ()
) -> ProjectBrowser:
    """The one that runs, or else a headless one at the start URL, with the saved sign-in. It blocks until then.

    A start checks `run_commands` and the quota `browser_minutes`. Give one that was started to `release_browser`.
    """
    browsers, hidden = projects.runs.sandbox_browsers, _secrets_of(projects, project, sandbox)
    if (running := current_browser(browsers, caller.tenant_id, sandbox.id)) and running.is_running:
        hide_from_models(browsers, running, hidden)
        return ProjectBrowser(running, was_started=False)
    started = start_browser(
        browsers,
        caller,
        sandbox.id,
        capabilities=capabilities,
        start_url=project.start_url,
        storage_state=saved_sign_in(projects.platform, project),
        hidden=hidden,
    )
    return ProjectBrowser(started, was_started=True)


def release_browser(projects: Projects, tenant_id: str, browser_id: str) -> None:
    """Stops it: at once, or else when the walk or the evaluation run that has come to share it is over."""
    platform = projects.platform
    with platform.database.write(tenant_id) as session:
        if (browser := session.get(SandboxBrowser, browser_id)) is None:
            return
        if browser.is_running and _is_in_use(session, browser):
            platform.jobs.enqueue_at(session, now() + ASKED_AGAIN_AFTER, RELEASE_JOB, browser_id=browser_id)
            return
    end(projects.runs.sandbox_browsers, browser, "stopped")


def release_later(projects: Projects, tenant_id: str, job: dict[str, Any]) -> None:
    release_browser(projects, tenant_id, job["browser_id"])


def _is_in_use(session: Session, browser: SandboxBrowser) -> bool:
    replaying = select(EvaluationRun.id).where(
        EvaluationRun.sandbox_id == browser.sandbox_id, EvaluationRun.status.in_(UNFINISHED)
    )
    return is_driven(session, browser) or session.scalar(replaying.limit(1)) is not None


def _secrets_of(projects: Projects, project: Project, sandbox: Sandbox) -> list[str]:
    """The scrubber masks them in text. The browser also covers them in screenshots, and never cuts one in half."""
    platform = projects.platform
    values = list(boot_variables(platform, project)[1].values())
    with platform.database.read(project.tenant_id) as session:
        values += masked_values(platform, session, project)
        values += [platform.vault.get(session, name) for name in platform.vault.names(session, sandbox.token_name)]
    return [value for value in values if len(value) >= SHORTEST_MASKED]
