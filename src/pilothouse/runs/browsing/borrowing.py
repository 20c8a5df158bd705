"""A run's use of a sandbox's browser. One run at a time drives that; any other, and each replay, gets a copy.

A copy is a session of the run's own, with its own recording, which begins as the sandbox's browser began.
"""

from typing import TYPE_CHECKING, Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.agents.models import Agent
from pilothouse.runs.engine.journal import PlannedBrowser
from pilothouse.runs.errors import RunFailure
from pilothouse.runs.models import UNFINISHED, Run
from pilothouse.sandboxes.browsing.ending import checked
from pilothouse.sandboxes.browsing.models import SandboxBrowser
from pilothouse.sandboxes.browsing.records import announce, running_browser

if TYPE_CHECKING:
    from pilothouse.runs.feature import Runs

# Each driver counts its hand-overs from a higher start. The last of its epochs is for the time after it.
EPOCHS_OF_A_DRIVER = 2**20


def planned_browser(
    runs: "Runs", agent: Agent, sandbox_id: str | None, start_url: str | None = None, *, is_needed: bool = False
) -> PlannedBrowser | None:
    """Only our own loop drives a browser, so an agent that is the host's code gets none."""
    if not sandbox_id or agent.declared_as not in (None, "configuration"):
        return None
    browser = running_browser(runs.platform, agent.tenant_id, sandbox_id)
    if is_needed and not browser:
        raise browser_stopped()
    return PlannedBrowser(browser.id, browser.server_key, browser.tools, start_url) if browser else None


def borrow(runs: "Runs", run: Run, browser_id: str, *, may_drive: bool) -> SandboxBrowser:
    """The run has the browser itself if it is then its driver. A person who had it loses it."""
    with runs.platform.database.read(run.tenant_id) as session:
        browser = session.get_one(SandboxBrowser, browser_id)
    browser, was_held = checked(runs.sandbox_browsers, browser), False
    if browser.is_running and may_drive and browser.driver_run_id != run.id:
        with runs.platform.database.write(run.tenant_id) as session:
            browser = session.get_one(SandboxBrowser, browser_id, with_for_update=True)
            if not is_driven(session, browser):
                was_held, browser.holder = browser.holder is not None, None
                browser.driver_run_id, browser.drivers = run.id, browser.drivers + 1
                announce(runs.platform, session, browser)
    if not browser.is_running:
        raise browser_stopped()
    if was_held:
        runs.recordings.mark(run.tenant_id, browser.id, "control_returned", None)
    return browser


def browser_stopped() -> RunFailure:
    return RunFailure("The sandbox's browser has stopped. Start it again, and then the run.", "browser_stopped")


def is_driven(session: Session, browser: SandboxBrowser) -> bool:
    return session.scalar(select(Run.status).where(Run.id == browser.driver_run_id)) in UNFINISHED


def mark(runs: "Runs", run: Run, type: Literal["control_taken", "control_returned"], by: str | None) -> None:
    """In the recording of whichever browser the run drives."""
    with runs.platform.database.read(run.tenant_id) as session:
        borrowed = session.scalar(select(SandboxBrowser.id).where(SandboxBrowser.driver_run_id == run.id))
    runs.recordings.mark(run.tenant_id, borrowed or run.id, type, by)
