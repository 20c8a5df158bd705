"""The browser of a project's sandbox, for its walks and its evaluation runs."""

import time
from collections.abc import Collection
from datetime import timedelta
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.browser.tools import Group
from pilothouse.core.database import now
from pilothouse.core.errors import Conflict, Invalid
from pilothouse.evaluations.models import UNFINISHED, EvaluationRun
from pilothouse.projects.explorations.models import WALKING, Exploration
from pilothouse.projects.explorer.credentials import masked_values, saved_sign_in
from pilothouse.projects.feature import Projects
from pilothouse.projects.models import Project
from pilothouse.projects.records import current_sandbox
from pilothouse.projects.secrets.environment import organization_key
from pilothouse.projects.secrets.storing import SHORTEST_MASKED, lent_keys, secret_values
from pilothouse.runs.browsing.borrowing import is_driven
from pilothouse.sandboxes.browsing.driving import hide_from_models
from pilothouse.sandboxes.browsing.ending import checked, current_browser, end
from pilothouse.sandboxes.browsing.models import SandboxBrowser
from pilothouse.sandboxes.browsing.starting import start_browser
from pilothouse.sandboxes.models import Sandbox

RELEASE_JOB = "projects.release_browser"
ASKED_AGAIN_AFTER = timedelta(seconds=2)
POLL_SECONDS = 0.2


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
    browsers, hidden = projects.runs.sandbox_browsers, secrets_to_hide(projects.platform, project, sandbox)
    while True:
        current = current_browser(browsers, caller.tenant_id, sandbox.id)
        if current and current.is_running:
            hide_from_models(browsers, current, hidden)
            return ProjectBrowser(current, was_started=False)
        if current and current.status == "starting":  # It is given up as failed within a minute.
            time.sleep(POLL_SECONDS)
            continue
        try:
            started = start_browser(
                browsers,
                caller,
                sandbox.id,
                capabilities=capabilities,
                start_url=project.start_url,
                storage_state=saved_sign_in(projects.platform, project),
                hidden=hidden,
            )
        except Invalid as refusal:
            if refusal.code != "browser_running":
                raise
        else:
            return ProjectBrowser(started, was_started=True)


def release_browser(projects: Projects, tenant_id: str, browser_id: str, *, after_walk: str = "") -> None:
    """Stops it: at once, or else when the walk or the evaluation run that has come to share it is over."""
    platform = projects.platform
    with platform.database.write(tenant_id) as session:
        if (browser := session.get(SandboxBrowser, browser_id)) is None:
            return
        if browser.is_running and _is_in_use(session, browser, after_walk):
            platform.jobs.enqueue_at(session, now() + ASKED_AGAIN_AFTER, RELEASE_JOB, browser_id=browser_id)
            return
    end(projects.runs.sandbox_browsers, checked(projects.runs.sandbox_browsers, browser), "stopped")


def release_later(projects: Projects, tenant_id: str, job: dict[str, Any]) -> None:
    release_browser(projects, tenant_id, job["browser_id"])


def secrets_to_hide(platform: Platform, project: Project, sandbox: Sandbox) -> list[str]:
    """The scrubber masks them in text. The browser also covers them in screenshots, and never cuts one in half."""
    with platform.database.read(project.tenant_id) as session:
        values = [*secret_values(platform, session, project).values(), *masked_values(platform, session, project)]
        values += [platform.vault.get(session, name) for name in platform.vault.names(session, sandbox.token_name)]
        lent = [each.name for each in lent_keys(session, project.id)]
    values += [key.api_key or "" for name in lent if (key := organization_key(platform, project.tenant_id, name))]
    return [value for value in values if len(value) >= SHORTEST_MASKED]


def _is_in_use(session: Session, browser: SandboxBrowser, ended_walk: str) -> bool:
    replaying = select(EvaluationRun.id).filter_by(sandbox_id=browser.sandbox_id)
    walking = select(Exploration.id).filter_by(sandbox_id=browser.sandbox_id).where(Exploration.id != ended_walk)
    users = replaying.where(EvaluationRun.status.in_(UNFINISHED)), walking.where(Exploration.status.in_(WALKING))
    return is_driven(session, browser) or any(session.scalar(each.limit(1)) for each in users)
