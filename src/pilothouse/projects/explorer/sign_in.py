"""Sets, checks and removes how a project's browser signs in to its app."""

import json
from collections.abc import Iterator
from urllib.parse import unquote

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.browser.origins import origin_of
from pilothouse.core.database import now
from pilothouse.core.errors import Conflict, Invalid
from pilothouse.projects.explorer.browsers import project_browser, serving_sandbox
from pilothouse.projects.explorer.credentials import (
    KINDS,
    find_kept,
    forget,
    keep,
    saved_account,
    secret_named,
)
from pilothouse.projects.explorer.paths import path_within
from pilothouse.projects.explorer.sign_in_schemas import Account, SignInOutcome, SignInReply, SignInRow
from pilothouse.projects.feature import Projects
from pilothouse.projects.models import Project, ProjectSecret
from pilothouse.projects.records import changing, current_sandbox, permitted_project
from pilothouse.projects.secrets.names import ACCOUNT, STORAGE_STATE
from pilothouse.projects.secrets.permissions import require_managing
from pilothouse.projects.secrets.storing import SHORTEST_MASKED
from pilothouse.runs.browsing.borrowing import is_driven
from pilothouse.sandboxes.browsing.driving import no_browser, read_storage_state, send_login_form
from pilothouse.sandboxes.browsing.ending import current_browser
from pilothouse.sandboxes.browsing.storage import StorageState

LARGEST_STORAGE = 100_000
SHORTEST_SESSION_VALUE = 20
SHORT_PASSWORD = f"A password under {SHORTEST_MASKED} characters cannot be masked in what the app shows or logs."


def sign_in_of(platform: Platform, project: Project) -> SignInReply:
    with platform.database.read(project.tenant_id) as session:
        account, storage = (find_kept(platform, session, project, name) for name in (ACCOUNT, STORAGE_STATE))
    reply = SignInReply(sign_in=SignInRow())
    if account:
        reply.sign_in = SignInRow(**account.document, secret_ref=ACCOUNT, password_set=True)
        reply.warnings = [SHORT_PASSWORD] * (len(account.document["password"]) < SHORTEST_MASKED)
    if storage:
        reply.sign_in.storage_state_set, reply.sign_in.storage_state_saved_at = True, storage.secret.updated_at
    return reply


def set_account(projects: Projects, caller: Caller, project_id: str, account: Account) -> SignInReply:
    platform = projects.platform
    project, secret = _managed(platform, caller, project_id, ACCOUNT)
    document = account.model_dump() | {"login_url": _path_of_app(platform, project, account.login_url)}
    with changing(platform, caller.tenant_id, project.id) as (session, _):
        if not (account.password or "").strip():
            if (before := find_kept(platform, session, project, ACCOUNT)) is None:
                raise Invalid("password: Give the account's password. None is saved yet.")
            document["password"] = before.document["password"]
        keep(platform, session, secret, document, [document["password"]])
    return sign_in_of(platform, project)


def check_account(projects: Projects, caller: Caller, project_id: str) -> SignInOutcome:
    """A browser that it starts is left running, so that a person can see where the sign-in led."""
    platform = projects.platform
    project, _ = _managed(platform, caller, project_id, ACCOUNT)
    if (form := saved_account(platform, project)) is None:
        raise Conflict("This project has no account to sign in with. Save one first.", code="no_sign_in")
    browser, _ = project_browser(
        projects, caller, project, serving_sandbox(platform, project), capabilities=["testing"]
    )
    with platform.database.read(caller.tenant_id) as session:
        if is_driven(session, browser):
            raise Conflict("A run is using the project's browser. Check when it has ended.", code="browser_in_use")
    result = send_login_form(projects.runs.sandbox_browsers, browser, form)
    return SignInOutcome(status=result.status, message=result.message)


def save_browser(projects: Projects, caller: Caller, project_id: str) -> SignInReply:
    platform, browsers = projects.platform, projects.runs.sandbox_browsers
    project, secret = _managed(platform, caller, project_id, STORAGE_STATE)
    browser = current_browser(browsers, caller.tenant_id, project.sandbox_id) if project.sandbox_id else None
    if not (browser and browser.is_running):
        raise no_browser()
    whole = read_storage_state(browsers, browser)
    origins = [{key: each[key] for key in ("origin", "localStorage")} for each in whole["origins"]]
    state = {"cookies": whole["cookies"], "origins": [each for each in origins if each["localStorage"]]}
    if not any(state.values()):
        raise Invalid("The app has stored nothing in the browser. Sign in there first.", code="not_signed_in")
    if (size := len(json.dumps(state))) > LARGEST_STORAGE:
        raise Invalid(f"The app has stored {size:,} bytes, over the limit of {LARGEST_STORAGE:,}. Use an account.")
    with changing(platform, caller.tenant_id, project.id) as (session, _):
        keep(platform, session, secret, state, _session_values(state))
    return sign_in_of(platform, project)


def remove_sign_in(projects: Projects, caller: Caller, project_id: str) -> SignInReply:
    platform = projects.platform
    for name in KINDS:
        project, _ = _managed(platform, caller, project_id, name)
    with changing(platform, caller.tenant_id, project.id) as (session, _):
        for name in KINDS:
            forget(platform, session, project, name)
    return sign_in_of(platform, project)


def _managed(platform: Platform, caller: Caller, project_id: str, name: str) -> tuple[Project, ProjectSecret]:
    project = permitted_project(platform, caller, project_id)
    secret = secret_named(project, name)
    require_managing(caller, secret)
    secret.set_by, secret.updated_at = caller.label, now()
    return project, secret


def _path_of_app(platform: Platform, project: Project, url: str) -> str:
    """People paste the address from the sandbox that runs, and the next one has another."""
    sandbox = current_sandbox(platform, project)
    origin = origin_of(sandbox.url or "") if sandbox else None
    if (path := path_within(origin or "http://app.invalid", url)) is None:
        raise Invalid("login_url: Give a path of the app, such as /login. A sign-in on another site does not work.")
    return path


def _session_values(state: StorageState) -> Iterator[str]:
    stored = [item for origin in state["origins"] for item in origin["localStorage"]]
    for each in [*state["cookies"], *stored]:
        if each.get("httpOnly") or len(each["value"]) >= SHORTEST_SESSION_VALUE:
            yield from (each["value"], unquote(each["value"].strip('"')))
