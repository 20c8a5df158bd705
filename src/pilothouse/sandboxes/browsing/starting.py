"""Starts a sandbox's browser, in the process that is asked."""

from collections.abc import Collection
from datetime import timedelta
from urllib.parse import urljoin

from pilothouse.access.caller import Caller
from pilothouse.access.execution import require_execution_enabled
from pilothouse.browser.client import BrowserRefused
from pilothouse.browser.launcher import browser_problem, has_display
from pilothouse.browser.origins import origin_of
from pilothouse.browser.protocol import Pin, Saved
from pilothouse.browser.tools import Group
from pilothouse.core.database import new_id, now
from pilothouse.core.errors import Invalid
from pilothouse.sandboxes.backend import AllowsBrowsers, BrowserMode
from pilothouse.sandboxes.browsing.ending import STOP_JOB, current_browser, end, put_away
from pilothouse.sandboxes.browsing.feature import SandboxBrowsers
from pilothouse.sandboxes.browsing.models import LIVE, SandboxBrowser
from pilothouse.sandboxes.browsing.records import announce, latest_browser
from pilothouse.sandboxes.browsing.storage import StorageState, moved_to
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.records import find_sandbox, require_ready, sandbox_to_command

BEFORE_EXPIRY = timedelta(seconds=30)


def modes_of(sandboxes: Sandboxes, sandbox: Sandbox) -> list[BrowserMode]:
    backend = sandboxes.backend_of(sandbox)
    allowed = backend.browser_modes() if isinstance(backend, AllowsBrowsers) else ()
    return [mode for mode in allowed if mode == "headless" or has_display()]


def why_no_browser(sandboxes: Sandboxes, sandbox: Sandbox) -> str | None:
    if not isinstance(sandboxes.backend_of(sandbox), AllowsBrowsers):
        return f"The backend {sandbox.backend} has no browsers."
    return browser_problem(sandboxes.platform.settings)


def start_browser(
    browsers: SandboxBrowsers,
    caller: Caller,
    sandbox_id: str,
    *,
    mode: BrowserMode = "headless",
    capabilities: Collection[Group] = (),
    start_url: str | None = None,
    storage_state: StorageState | None = None,
    hidden: Collection[str] = (),
) -> SandboxBrowser:
    """Blocks until it runs. `start_url` is a path. `storage_state` may be from any sandbox of the same app.

    No snapshot, screenshot or recording shows a value of `hidden`.
    """
    platform = browsers.platform
    sandbox = sandbox_to_command(platform, caller, sandbox_id)
    require_execution_enabled(platform.settings)
    origin = _origin_to_pin(browsers.sandboxes, sandbox, mode)
    url = urljoin(origin, start_url or (sandbox.boot_spec or {}).get("start_url") or "/")
    if origin_of(url) != origin:
        raise Invalid("start_url must be a path of the app, such as /orders.")
    caller.check_quota("browser_minutes")
    current_browser(browsers, caller.tenant_id, sandbox.id)  # One that has died makes way.
    browser = SandboxBrowser(
        id=new_id(),
        tenant_id=caller.tenant_id,
        sandbox_id=sandbox.id,
        mode=mode,
        capabilities=sorted(set(capabilities)),
        origin=origin,
        stops_at=sandbox.expires_at - BEFORE_EXPIRY,
    )
    storage, secrets = moved_to(storage_state or {}, origin), list(hidden)
    first = Saved(url, storage, secrets, Pin(origin, sandbox_id=sandbox.id))
    browser.sealed_start = browsers.sessions.seal(browser.id, first)
    with platform.database.write(caller.tenant_id) as session:
        require_ready(find_sandbox(session, sandbox.id, lock=True))
        if (before := latest_browser(session, sandbox.id)) and before.status in LIVE:
            raise Invalid("This sandbox has a browser already. Stop that one first.", code="browser_running")
        session.add(browser)
        session.flush()
        platform.jobs.enqueue_at(session, browser.stops_at, STOP_JOB, browser_id=browser.id)
        announce(platform, session, browser)
    try:
        pin = Pin(origin, mode == "headed", sandbox.id)
        return _open(browsers, caller, browser, Saved(url, storage, secrets, pin))
    except BrowserRefused as refusal:
        end(browsers, browser, "failed", refusal.message)
        raise Invalid(refusal.message, code="browser_unavailable") from None


def _origin_to_pin(sandboxes: Sandboxes, sandbox: Sandbox, mode: BrowserMode) -> str:
    require_ready(sandbox)
    if problem := why_no_browser(sandboxes, sandbox):
        raise Invalid(problem, code="browser_unavailable")
    if mode == "headed" and not has_display():
        raise Invalid("A headed browser needs a display, and the console has none. Start a headless one.")
    if mode not in modes_of(sandboxes, sandbox):
        raise Invalid(f"The backend {sandbox.backend} has no {mode} browsers.")
    if sandbox.expires_at - BEFORE_EXPIRY <= now():
        raise Invalid(f"The sandbox expires within {BEFORE_EXPIRY.seconds} seconds. Start a new one.")
    if (origin := origin_of(sandbox.url or "")) is None:
        raise Invalid("The sandbox's app has no http or https address.")
    return origin


def _open(browsers: SandboxBrowsers, caller: Caller, browser: SandboxBrowser, first: Saved) -> SandboxBrowser:
    browsers.hosted.add(browser.id)
    browsers.sessions.ensure_open(browser.tenant_id, browser.id, first)
    browsers.recordings.begin(browser.tenant_id, browser.id, actor_id=caller.actor_id)
    browsers.wake_keeper()
    with browsers.platform.database.write(browser.tenant_id) as session:
        browser = session.get_one(SandboxBrowser, browser.id, with_for_update=True)
        if browser.status == "starting":
            browser.status, browser.started_at = "running", now()
            announce(browsers.platform, session, browser)
            return browser
    put_away(browsers, browser)
    raise Invalid("The browser was stopped as it started.", code="browser_unavailable")
