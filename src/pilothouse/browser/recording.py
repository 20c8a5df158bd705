"""Keeps the recording of a browser, which has its owner's id. Nothing here raises, so it cannot fail a run."""

import logging
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal

import msgspec

from pilothouse.access.platform import Platform
from pilothouse.browser.client import BrowserRefused
from pilothouse.browser.launcher import browser_problem
from pilothouse.browser.models import BrowserSession
from pilothouse.browser.protocol import Acted, Drain, Recorded
from pilothouse.browser.sessions import Browsers
from pilothouse.browser.typed import without_typed
from pilothouse.core.errors import NotFound, TooLarge
from pilothouse.recordings.storing import add_events, end_recording, open_recording

logger = logging.getLogger(__name__)

Event = dict[str, Any]
LOCKS = 64
# They do nothing to the page, and the list of requests may hold what a form sent.
_NOT_RECORDED = ("browser_console_messages", "browser_network_requests")


class Recordings:
    """One for each process. All but `add_action` block."""

    def __init__(self, platform: Platform, browsers: Browsers) -> None:
        self._platform, self._browsers = platform, browsers
        self.is_on = platform.settings.capture_agent_browsers
        # By tenant and owner. They wait for the keeper's next round, so that an action costs its run no write.
        self._actions: defaultdict[tuple[str, str], list[Event]] = defaultdict(list)
        self._adding = threading.Lock()
        self._locks = [threading.RLock() for _ in range(LOCKS)]

    def begin(self, tenant_id: str, owner_id: str, **links: str | None) -> None:
        if self.is_on and not browser_problem(self._platform.settings):
            with self._working_on(owner_id):
                open_recording(self._platform, tenant_id, source="agent", id=owner_id, **links)

    def add_action(self, tenant_id: str, owner_id: str, began: float, data: dict[str, Any]) -> None:
        if self.is_on and data["name"] not in _NOT_RECORDED:
            with self._adding:
                self._actions[tenant_id, owner_id].append(_event("action", data, began))

    def mark(
        self, tenant_id: str, owner_id: str, type: Literal["control_taken", "control_returned"], by: str | None
    ) -> None:
        if self.is_on:
            marker = _event("marker", {"type": type, "by": by}, time.time())
            with self._guarded(owner_id):
                add_events(self._platform, tenant_id, owner_id, [marker])

    def store_actions(self) -> None:
        """Those of runs whose browser is on another server's host, or has died."""
        with self._adding:
            owners = list(self._actions)
        for tenant_id, owner_id in owners:
            with self._working_on(owner_id):
                add_events(self._platform, tenant_id, owner_id, self._take_actions(tenant_id, owner_id))

    def collect(self, record: BrowserSession, *, is_last: bool = False) -> None:
        """Stores what the host holds. After the last time it records no more."""
        if not self.is_on:
            return
        with self._working_on(record.owner_id), suppress(BrowserRefused):
            recorded = self._browsers.drain(record, Drain(is_last=is_last))
            try:
                self._store(record, recorded)
            except (NotFound, TooLarge):  # It has been deleted, or is full.
                self._browsers.drain(record, Drain(is_last=True))
            except Exception:
                with suppress(BrowserRefused):
                    self._browsers.drain(record, Drain(afresh=True))
                raise

    def complete(self, tenant_id: str, owner_id: str) -> None:
        if not self.is_on:
            return
        with self._working_on(owner_id):
            if (record := self._browsers.find(tenant_id, owner_id)) and record.is_open:
                self.collect(record, is_last=True)
            add_events(self._platform, tenant_id, owner_id, self._take_actions(tenant_id, owner_id))
        with self._guarded(owner_id):
            end_recording(self._platform, tenant_id, owner_id)

    def _store(self, record: BrowserSession, recorded: Recorded) -> None:
        def add(events: Sequence[Event]) -> None:
            add_events(self._platform, record.tenant_id, record.owner_id, events, secrets=recorded.secrets)

        # Apart, so that nothing that a page sends can take the markers and the actions down with it.
        add(recorded.notes + self._take_actions(record.tenant_id, record.owner_id))
        add(msgspec.json.decode(recorded.film))

    def _take_actions(self, tenant_id: str, owner_id: str) -> list[Event]:
        with self._adding:
            return self._actions.pop((tenant_id, owner_id), [])

    @contextmanager
    def _working_on(self, owner_id: str) -> Iterator[None]:
        """One at a time, so that events are stored in order, and all of them before the end."""
        with self._locks[hash(owner_id) % LOCKS], self._guarded(owner_id):
            yield

    @contextmanager
    def _guarded(self, owner_id: str) -> Iterator[None]:
        try:
            yield
        except (NotFound, TooLarge):
            pass
        except Exception as error:  # Its message may quote the page, which has not been scrubbed.
            where = "".join(traceback.format_tb(error.__traceback__))
            logger.warning("Cannot record the browser of %s: %s.\n%s", owner_id, type(error).__name__, where)


def action_of(name: str, arguments: Any, acted: Acted, began: float) -> dict[str, Any]:
    """A tool call as a recording holds it, without what it typed."""
    error = acted.error if acted.was_done else "It was not done, since a person must see this page first."
    arguments, text, error = without_typed(name, arguments, acted.text, error)
    action = {"name": name, "arguments": arguments, "duration_ms": round((time.time() - began) * 1000, 1)}
    return action | ({"result": {"text": text}} if text else {}) | ({"error": error} if error else {})


def _event(kind: str, data: dict[str, Any], at: float) -> Event:
    return {"kind": kind, "timestamp": round(at * 1000), "data": data}
