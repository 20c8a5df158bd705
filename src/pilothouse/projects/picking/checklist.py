"""What a console needs before a project is worth creating, and how to get each."""

import inspect
import os
from collections.abc import Iterator

from pilothouse.access.caller import Caller
from pilothouse.access.execution import EXECUTION_IS_OFF
from pilothouse.access.platform import Platform
from pilothouse.agents.providers.credentials import configured_providers
from pilothouse.browser.launcher import browser_problem
from pilothouse.core.errors import Forbidden, Invalid
from pilothouse.github.hosts import APP_SETTINGS, OAUTH_SETTINGS, unset
from pilothouse.github.records import is_connected
from pilothouse.github.trip_routes import CONNECTION, INSTALLATIONS
from pilothouse.projects.picking.schemas import Checklist, ChecklistItem
from pilothouse.sandboxes.backend import AllowsBrowsers
from pilothouse.sandboxes.code.credentials import RUNNERS, unsupported_because
from pilothouse.sandboxes.feature import LOCAL, Sandboxes

INTEGRATIONS, PROVIDERS = "/settings/integrations", "/settings/providers"


def checklist_of(sandboxes: Sandboxes, caller: Caller, console_url: str) -> Checklist:
    caller.require_any_scope("runs:read", "evals:write")
    items = [*_needed(sandboxes, caller.tenant_id, console_url), *_wanted(sandboxes, caller)]
    return Checklist(ready=all(item.ok for item in items if item.blocking), items=items)


def require_checklist(sandboxes: Sandboxes, tenant_id: str, console_url: str) -> None:
    needed = _needed(sandboxes, tenant_id, console_url)
    if fixes := [item.fix for item in needed if item.blocking and item.fix]:
        raise Invalid(fixes[0], code="capabilities_missing", errors=fixes)


def _needed(sandboxes: Sandboxes, tenant_id: str, console_url: str) -> Iterator[ChecklistItem]:
    settings, is_off = sandboxes.platform.settings, sandboxes.unavailable_to(tenant_id)
    runs_here = settings.sandbox_service != LOCAL or os.name == "posix"
    yield _item("sandbox_backend", "A backend that runs checkouts", None if runs_here else is_off)
    if settings.sandbox_service == LOCAL and runs_here:
        yield _item("local_sandboxes", "Local sandboxes", is_off)
    yield _item("boot_spec", "Boot specs", _boot_spec_problem(sandboxes))
    yield _item("execution", "Running agents", None if settings.execution_enabled else EXECUTION_IS_OFF)
    yield from _github(sandboxes.platform, tenant_id, console_url)


def _github(platform: Platform, tenant_id: str, console_url: str) -> Iterator[ChecklistItem]:
    takes_folders = platform.policy.is_local
    aside = " A folder on this machine needs no GitHub." if takes_folders else ""
    app, oauth = (f"`{console_url}/api/{route}/callback`" for route in (INSTALLATIONS, CONNECTION))
    register = f"Register a GitHub App with the callback URL {app}, or an OAuth app with {oauth}.{aside}"
    is_unset = unset(platform.settings, APP_SETTINGS) and unset(platform.settings, OAUTH_SETTINGS)
    link = None if is_connected(platform, tenant_id) else f"Connect it under Settings → Integrations.{aside}"
    blocks = not takes_folders
    yield _item("github", "A GitHub App or OAuth app", register if is_unset else None, INTEGRATIONS, blocks)
    yield _item("github_connection", "A link to GitHub", link, INTEGRATIONS, blocks)


def _wanted(sandboxes: Sandboxes, caller: Caller) -> Iterator[ChecklistItem]:
    platform, backend = sandboxes.platform, sandboxes.platform.settings.sandbox_service
    yield _item("run_commands", "Your permission to boot", _why_caller_cannot_boot(caller), blocking=False)
    no_key = "The project's agents need a model. Add a provider under Settings → Providers."
    has_key = configured_providers(platform, caller.tenant_id)
    yield _item("model_credentials", "A model provider", None if has_key else no_key, PROVIDERS, False)
    no_browser = browser_problem(platform.settings)
    if not isinstance(sandboxes.backend, AllowsBrowsers):
        no_browser = f"The backend {backend} has no browsers, so the explorer cannot walk the app."
    yield _item("browser", "A browser, to walk the app", no_browser, blocking=False)
    refusals = [unsupported_because(sandboxes, backend, runner) for runner in RUNNERS]
    no_runner = refusals[0] if all(refusals) else None
    yield _item("code_runners", "Claude Code or Codex, to fix what fails", no_runner, blocking=False)


def _boot_spec_problem(sandboxes: Sandboxes) -> str | None:
    try:
        inspect.signature(sandboxes.backend.create_sandbox).bind(None, None)
    except TypeError:
        return "The backend's `create_sandbox` must take `session` and `boot_spec`."
    return None


def _why_caller_cannot_boot(caller: Caller) -> str | None:
    try:
        caller.require("run_commands", scope="workflows:run", audited=False)
    except Forbidden as refusal:
        return refusal.message
    return None


def _item(key: str, label: str, fix: str | None, page: str | None = None, blocking: bool = True) -> ChecklistItem:
    return ChecklistItem(key=key, label=label, ok=fix is None, blocking=blocking, fix=fix, page=page if fix else None)
