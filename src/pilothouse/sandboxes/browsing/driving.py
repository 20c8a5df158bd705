"""Drives a sandbox's browser from the console's own code. These block, and leave permission to their caller."""

import time
from typing import Any, TypeVar

from pilothouse.browser.client import BrowserRefused
from pilothouse.browser.protocol import Act, Acted, Done, Hide, Save, Saved, SignIn, SignInResult
from pilothouse.browser.recording import action_of
from pilothouse.browser.tools import TOOLS
from pilothouse.core.errors import Conflict, Invalid
from pilothouse.sandboxes.browsing.feature import SandboxBrowsers
from pilothouse.sandboxes.browsing.models import SandboxBrowser
from pilothouse.sandboxes.browsing.storage import StorageState, of_app

T = TypeVar("T")


def call_tool(
    browsers: SandboxBrowsers,
    browser: SandboxBrowser,
    name: str,
    arguments: dict[str, Any],
    *,
    is_recorded: bool = True,
) -> Acted:
    """An action that fails has `error`. It takes its turn among those of a run or a person, and waits for neither."""
    if name not in browser.tools:
        raise Invalid(f"This browser has no tool {name}.")
    began = time.time()
    acted = _ask(browsers, browser, Act(TOOLS[name].action(arguments), epoch=0), Acted)
    if is_recorded:
        browsers.recordings.add_action(browser.tenant_id, browser.id, began, action_of(name, arguments, acted, began))
    return acted


def read_storage_state(browsers: SandboxBrowsers, browser: SandboxBrowser) -> StorageState:
    """The app's own, as `start_browser` takes it. It is a credential."""
    return of_app(_ask(browsers, browser, Save(), Saved).storage, browser.origin)


def hide_from_models(browsers: SandboxBrowsers, browser: SandboxBrowser, values: list[str]) -> None:
    _ask(browsers, browser, Hide(values), Done)


def send_login_form(browsers: SandboxBrowsers, browser: SandboxBrowser, form: SignIn) -> SignInResult:
    return _ask(browsers, browser, form, SignInResult)


def no_browser() -> Conflict:
    return Conflict("This sandbox has no running browser. Start one first.", code="BROWSER_NOT_READY")


def _ask(browsers: SandboxBrowsers, browser: SandboxBrowser, command: Any, expected: type[T]) -> T:
    if (record := browsers.sessions.find(browser.tenant_id, browser.id)) is None:
        raise no_browser()
    try:
        return browsers.sessions.ask(record, command, expected)
    except BrowserRefused as refusal:
        raise no_browser() if refusal.reason == "gone" else Invalid(refusal.message) from None
