"""Looks after the browsers on this process's host: stores what they record, saves those of waiting runs, and frees
those that nobody needs."""

import logging
import threading
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING

from sqlalchemy import delete, select

from pilothouse.access.platform import Platform
from pilothouse.browser.client import BrowserRefused
from pilothouse.browser.models import BrowserSession
from pilothouse.browser.sessions import forget_session
from pilothouse.core.database import now
from pilothouse.runs.browsing.control import Control, read_control
from pilothouse.runs.ending import find_run
from pilothouse.runs.models import Run
from pilothouse.sandboxes.browsing import ending as sandbox_endings
from pilothouse.sandboxes.browsing.models import SandboxBrowser

if TYPE_CHECKING:
    from pilothouse.runs.feature import Runs

logger = logging.getLogger(__name__)

ROUND_SECONDS = 0.5


class Keeper:
    def __init__(self, runs: "Runs") -> None:
        self._runs, self._browsers, self._database = runs, runs.browsers, runs.platform.database
        # By session: the epoch of its run's wait, and when that was first seen.
        self._waits: dict[str, tuple[int, datetime]] = {}
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_going, name="pilothouse-browsers", daemon=True)
        self._starting = threading.Lock()

    def wake(self) -> None:
        with self._starting:
            if self._thread.ident is None:
                self._thread.start()

    def close(self) -> None:
        """Saves every session, so that its run finds its page and its sign-ins again after the restart.

        A sandbox's browser stops."""
        self._stopping.set()
        for record in list(self._browsers.own.values()):
            if record.owner_id in self._runs.sandbox_browsers.hosted:
                sandbox_endings.end_with_console(self._runs.sandbox_browsers, record)
                continue
            with suppress(BrowserRefused):
                self._browsers.save(record)
            self._runs.recordings.collect(record, is_last=True)
            self._browsers.note_gone(record)
        self._runs.recordings.store_actions()
        self._browsers.stop()

    def _keep_going(self) -> None:
        while not self._stopping.wait(ROUND_SECONDS):
            for record in list(self._browsers.own.values()):
                try:
                    self._runs.recordings.collect(record)
                    if record.owner_id in self._runs.sandbox_browsers.hosted:
                        sandbox_endings.tend(self._runs.sandbox_browsers, record)
                    else:
                        self._tend(record)
                except Exception:
                    logger.exception("Cannot look after the browser of %s.", record.owner_id)
            self._runs.recordings.store_actions()
            self._waits = {id: wait for id, wait in self._waits.items() if id in self._browsers.own}

    def _tend(self, record: BrowserSession) -> None:
        with self._database.read(record.tenant_id) as session:
            control = read_control(session, record.owner_id)
        current = control and control.browser
        if control is None or control.has_ended:
            with self._database.write(record.tenant_id) as session:
                forget_session(session, record.owner_id)
            self._browsers.close(record)
        elif not (current and current.id == record.id and current.is_open and self._browsers.is_on_a_live_host(record)):
            self._browsers.note_gone(record)
            self._browsers.close(record)
        elif control.is_waiting:
            self._tend_waiting(current, control)
        else:
            self._waits.pop(record.id, None)

    def _tend_waiting(self, record: BrowserSession, control: Control) -> None:
        epoch, since = self._waits.get(record.id, (None, now()))
        is_idle = now() - max(since, record.watched_at) > self._runs.platform.settings.browser_idle_timeout
        if epoch != control.epoch:
            self._waits[record.id], is_idle = (control.epoch, now()), False
        if epoch != control.epoch or is_idle:
            with suppress(BrowserRefused):  # A page that hangs is freed all the same, and opens as it was last saved.
                self._browsers.save(record)
        if is_idle and self._mark_closed(record):
            self._runs.recordings.collect(record, is_last=True)
            self._browsers.close(record)

    def _mark_closed(self, seen: BrowserSession) -> bool:
        """Unless someone has come, or the run has gone on, while it was being saved."""
        with self._database.write(seen.tenant_id) as session:
            find_run(session, seen.owner_id, lock=True)
            control = read_control(session, seen.owner_id)
            record = control and control.browser
            if not (control and control.is_waiting and record and record.watched_at == seen.watched_at):
                return False
            record.is_open = False
            return True


def forget_browsers_of_deleted_runs(platform: Platform, tenant_id: str) -> None:
    with platform.database.write(tenant_id) as session:
        owned = select(Run.id).where(Run.id == BrowserSession.owner_id).correlate(BrowserSession).exists()
        of_a_sandbox = BrowserSession.owner_id.in_(select(SandboxBrowser.id))
        session.execute(delete(BrowserSession).where(~owned, ~of_a_sandbox))
