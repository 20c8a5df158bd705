"""Stops a sandbox's browser: when asked, when its time is up or its sandbox goes, and when it is found dead."""

import math
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import select

from pilothouse.access.caller import Caller
from pilothouse.browser.models import BrowserSession
from pilothouse.browser.origins import origin_of
from pilothouse.browser.sessions import OPEN_SECONDS, forget_copies, forget_session
from pilothouse.core.database import now
from pilothouse.sandboxes.browsing.feature import SandboxBrowsers
from pilothouse.sandboxes.browsing.models import LIVE, SandboxBrowser
from pilothouse.sandboxes.browsing.records import announce, latest_browser
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.records import find_sandbox, sandbox_to_command

STOP_JOB = "sandboxes.stop_browser"
# A browser that dies with its server is counted up to its last sign of life.
HEARTBEAT = timedelta(seconds=15)

DIED = "The browser closed unexpectedly. The server's log may say why."
TIME_IS_UP = "Its sandbox was about to expire."
SANDBOX_STOPPED = "Its sandbox has stopped."


def register_browser_endings(browsers: SandboxBrowsers) -> None:
    def at_deadline(tenant_id: str, job: dict[str, Any]) -> None:
        with browsers.platform.database.read(tenant_id) as session:
            browser = session.get_one(SandboxBrowser, job["browser_id"])
        checked(browsers, browser)

    def with_sandbox(sandbox: Sandbox) -> None:
        if browser := current_browser(browsers, sandbox.tenant_id, sandbox.id):
            end(browsers, browser, "stopped", SANDBOX_STOPPED)

    browsers.platform.jobs.register(STOP_JOB, at_deadline)
    deadlines = select(
        SandboxBrowser.tenant_id, SandboxBrowser.id.label("browser_id"), SandboxBrowser.stops_at.label("due_at")
    )
    browsers.platform.jobs.recover(STOP_JOB, deadlines.where(SandboxBrowser.status.in_(LIVE)))
    browsers.sandboxes.before_release.append(with_sandbox)


def stop_browser(browsers: SandboxBrowsers, caller: Caller, sandbox_id: str) -> SandboxBrowser | None:
    """Doing it again changes nothing."""
    sandbox = sandbox_to_command(browsers.platform, caller, sandbox_id)
    browser = current_browser(browsers, caller.tenant_id, sandbox.id)
    return browser and end(browsers, browser, "stopped")


def current_browser(browsers: SandboxBrowsers, tenant_id: str, sandbox_id: str) -> SandboxBrowser | None:
    """The sandbox's latest. If it is `running`, it has just answered."""
    with browsers.platform.database.read(tenant_id) as session:
        browser = latest_browser(session, sandbox_id)
    return browser and checked(browsers, browser)


def checked(browsers: SandboxBrowsers, browser: SandboxBrowser) -> SandboxBrowser:
    """Ends one that is dead or overdue."""
    if browser.status == "starting" and now() - browser.created_at > timedelta(seconds=OPEN_SECONDS):
        return end(browsers, browser, "failed", f"The browser did not start in {OPEN_SECONDS} seconds.")
    if browser.status != "running":
        return browser
    record = browsers.sessions.find(browser.tenant_id, browser.id)
    if not (record and browsers.sessions.answers(record)):
        return end(browsers, browser, "failed", DIED, record.watched_at if record else None)
    return browser if browser.is_running else end(browsers, browser, "stopped", TIME_IS_UP)


def tend(browsers: SandboxBrowsers, record: BrowserSession) -> None:
    """For each round of the process whose host holds it."""
    with browsers.platform.database.read(record.tenant_id) as session:
        browser = session.get_one(SandboxBrowser, record.owner_id)
        sandbox, stored = find_sandbox(session, browser.sandbox_id), session.get(BrowserSession, browser.id)
    if browser.status == "starting":
        return
    if browser.status != "running":
        browsers.recordings.collect(record, is_last=True)
        browsers.sessions.close(record)
        put_away(browsers, browser)
    elif sandbox.is_ready and origin_of(sandbox.url or "") != browser.origin:
        end(browsers, browser, "stopped", "The app was started again, at another address.")
    elif not (browser.is_running and stored and stored.is_open and browsers.sessions.is_on_a_live_host(record)):
        checked(browsers, browser)
    elif now() - stored.watched_at > HEARTBEAT and checked(browsers, browser).is_running:
        browsers.sessions.note_watched(record)


def end_with_console(browsers: SandboxBrowsers, record: BrowserSession) -> None:
    with browsers.platform.database.read(record.tenant_id) as session:
        browser = session.get_one(SandboxBrowser, record.owner_id)
    end(browsers, browser, "stopped", "The console was stopped.")


def end(
    browsers: SandboxBrowsers,
    seen: SandboxBrowser,
    status: Literal["stopped", "failed"],
    why: str | None = None,
    last_alive: datetime | None = None,
) -> SandboxBrowser:
    """The first ending stands, so its minutes are reported once."""
    platform = browsers.platform
    if seen.status not in LIVE:
        return seen
    with platform.database.write(seen.tenant_id) as session:
        browser = session.get_one(SandboxBrowser, seen.id, with_for_update=True)
        if browser.status not in LIVE:
            return browser
        browser.status, browser.error_message, browser.stopped_at = status, why, last_alive or now()
        browser.sealed_start = browser.holder = None
        if browser.started_at:
            browser.stopped_at = max(browser.stopped_at, browser.started_at)
            browser.minutes = math.ceil((browser.stopped_at - browser.started_at).total_seconds() / 60) or 1
        announce(platform, session, browser)
    if browser.minutes:
        platform.policy.record_usage(browser.tenant_id, "browser_minutes", browser.minutes)
    put_away(browsers, browser)
    return browser


def put_away(browsers: SandboxBrowsers, browser: SandboxBrowser) -> None:
    """Completes the recording, and closes the session and its copies."""
    browsers.recordings.complete(browser.tenant_id, browser.id)
    if record := browsers.sessions.find(browser.tenant_id, browser.id):
        browsers.sessions.close(record)
    with browsers.platform.database.write(browser.tenant_id) as session:
        forget_session(session, browser.id)
        forget_copies(session, browser.id)
