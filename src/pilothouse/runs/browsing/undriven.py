"""Who has a sandbox's browser. While no run drives it, it counts as paused, and one person at a time may use it."""

from typing import TYPE_CHECKING

from sqlalchemy.orm import Session

from pilothouse.browser.models import BrowserSession
from pilothouse.core.database import now
from pilothouse.core.errors import Conflict
from pilothouse.runs.browsing.borrowing import EPOCHS_OF_A_DRIVER, is_driven
from pilothouse.runs.browsing.control import Control, Operator, hold, not_paused, read_control
from pilothouse.sandboxes.browsing.models import SandboxBrowser
from pilothouse.sandboxes.browsing.records import announce, latest_browser

if TYPE_CHECKING:
    from pilothouse.runs.feature import Runs


def read_sandbox_control(session: Session, sandbox_id: str) -> Control | None:
    """That of the run that drives its browser, if one does. None if it has had no browser."""
    if (browser := latest_browser(session, sandbox_id)) is None:
        return None
    driven = read_control(session, browser.driver_run_id) if browser.driver_run_id else None
    return driven if driven and not driven.has_ended else _undriven(session, browser)


def take(runs: "Runs", seen: Control, operator: Operator) -> int:
    """Gives the epoch to send a gesture with."""
    if seen.holder == operator.id:
        return seen.epoch
    with runs.platform.database.write(seen.tenant_id) as session:
        browser, control = _locked(session, seen)
        is_taken = hold(session, browser, control, operator)
        announce(runs.platform, session, browser)
    if is_taken:
        runs.recordings.mark(seen.tenant_id, browser.id, "control_taken", operator.name)
    return control.epoch


def let_go(runs: "Runs", seen: Control, operator: Operator) -> None:
    with runs.platform.database.write(seen.tenant_id) as session:
        browser, control = _locked(session, seen)
        was_free = hold(session, browser, control, operator)
        browser.holder = None
        announce(runs.platform, session, browser)
    if not was_free:
        runs.recordings.mark(seen.tenant_id, browser.id, "control_returned", operator.name)


def _undriven(session: Session, browser: SandboxBrowser) -> Control:
    return Control(
        tenant_id=browser.tenant_id,
        run_id="",
        status="running",
        intervention="paused",
        checkpoint=None,
        epoch=(browser.drivers + 1) * EPOCHS_OF_A_DRIVER - 1,
        holder=browser.holder if browser.held_until and browser.held_until > now() else None,
        held_until=browser.held_until,
        browser=session.get(BrowserSession, browser.id) if browser.is_running else None,
    )


def _locked(session: Session, seen: Control) -> tuple[SandboxBrowser, Control]:
    if seen.browser is None:
        raise Conflict("This browser has stopped.", code="BROWSER_NOT_READY")
    browser = session.get_one(SandboxBrowser, seen.browser.owner_id, with_for_update=True)
    if is_driven(session, browser):
        raise not_paused()
    return browser, _undriven(session, browser)
