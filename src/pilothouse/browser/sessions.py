"""Opens, finds, saves and closes browser sessions. Each method blocks, so call it from a thread that has no loop."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from sqlalchemy import delete, update
from sqlalchemy.orm import Session

from pilothouse.access.platform import Platform
from pilothouse.browser.client import Browser, BrowserRefused
from pilothouse.browser.launcher import HostProcess
from pilothouse.browser.models import BrowserSession
from pilothouse.browser.protocol import Close, Done, Drain, Look, Open, PageState, Recorded, Save, Saved
from pilothouse.core.database import new_id, now
from pilothouse.core.engines import take_turn

T = TypeVar("T")

OPEN_SECONDS, COMMAND_SECONDS, DRAIN_SECONDS = 60, 45, 5


class Browsers:
    """One for each process. Its host starts with the first session."""

    def __init__(self, platform: Platform, tunnel_port: Callable[[str, str], int | None]) -> None:
        """`tunnel_port` is asked with the ids of a tenant and a sandbox."""
        self._platform, self._tunnel_port = platform, tunnel_port
        self._host: tuple[str, HostProcess] | None = None
        self._starting = threading.Lock()
        # The sessions on this process's host, by their id.
        self.own: dict[str, BrowserSession] = {}

    def reach(self, record: BrowserSession) -> Browser:
        return Browser(record.id, record.host, record.port, self._token(record.host_id))

    def find(self, tenant_id: str, owner_id: str) -> BrowserSession | None:
        with self._platform.database.read(tenant_id) as session:
            return session.get(BrowserSession, owner_id)

    def ask(self, record: BrowserSession, command: Any, expected: type[T], seconds: int = COMMAND_SECONDS) -> T:
        try:
            asking = asyncio.wait_for(self.reach(record).ask(command, expected), seconds)
            with ThreadPoolExecutor(1) as thread:  # A host app may close the console from its own event loop.
                return thread.submit(asyncio.run, asking).result()
        except TimeoutError:
            raise BrowserRefused("failed", f"The browser did not answer in {seconds} seconds.") from None

    def answers(self, record: BrowserSession) -> bool:
        with suppress(BrowserRefused):
            return record.is_open and bool(self.ask(record, Look(), PageState))
        return False

    def ensure_open(
        self, tenant_id: str, owner_id: str, first: Saved | None = None, parent_id: str | None = None
    ) -> BrowserSession:
        """The owner's session if it still answers. Else a new one here, from what was saved of the last or `first`."""
        before = self.find(tenant_id, owner_id)
        if before and self.answers(before):
            return before
        sealed = before.sealed_state if before else self.seal(owner_id, first) if first else None
        record = self._open(tenant_id, owner_id, sealed)
        record.parent_id = before.parent_id if before else parent_id
        with self._platform.database.write(tenant_id) as session:
            take_turn(session.connection(), f"browser:{owner_id}")
            current = session.get(BrowserSession, owner_id)
            won = current is None or (before is not None and current.id == before.id)
            if won:
                session.merge(record)
        if current and not won:
            self.close(record)
            return current
        self.own[record.id] = record
        return record

    def save(self, record: BrowserSession) -> None:
        self._change(record, sealed_state=self.seal(record.owner_id, self.ask(record, Save(), Saved)))

    def seal(self, owner_id: str, saved: Saved) -> bytes:
        return self._platform.vault.seal(msgspec.msgpack.encode(saved), _bound_to(owner_id))

    def unseal(self, owner_id: str, sealed: bytes) -> Saved:
        return msgspec.msgpack.decode(self._platform.vault.unseal(sealed, _bound_to(owner_id)), type=Saved)

    def drain(self, record: BrowserSession, command: Drain) -> Recorded:
        return self.ask(record, command, Recorded, DRAIN_SECONDS)

    def note_watched(self, record: BrowserSession) -> None:
        self._change(record, watched_at=now())

    def note_gone(self, record: BrowserSession) -> None:
        self._change(record, is_open=False)

    def close(self, record: BrowserSession) -> None:
        """Frees the browser, and leaves the record as it is."""
        self.own.pop(record.id, None)
        with suppress(BrowserRefused):
            self.ask(record, Close(), Done)

    def is_on_a_live_host(self, record: BrowserSession) -> bool:
        return self._host is not None and self._host[0] == record.host_id and self._host[1].is_alive

    def stop(self) -> None:
        if self._host:
            self._host[1].stop()

    def _open(self, tenant_id: str, owner_id: str, sealed: bytes | None) -> BrowserSession:
        saved, deadline = self.unseal(owner_id, sealed) if sealed else None, time.monotonic() + OPEN_SECONDS
        if saved and saved.pin and saved.pin.sandbox_id:
            port = self._tunnel_port(tenant_id, saved.pin.sandbox_id)
            saved.pin = msgspec.structs.replace(saved.pin, tunnel_port=port)
        for is_last_try in (False, True):  # An idle host may exit just as it is asked.
            host_id, host = self._running_host()
            record = BrowserSession(tenant_id=tenant_id, owner_id=owner_id, id=new_id(), is_open=True, watched_at=now())
            record.host_id, record.host, record.port = host_id, self._platform.settings.relay_host, host.port
            record.sealed_state = sealed
            try:
                self.ask(record, Open(saved=saved), Done, round(deadline - time.monotonic()))
                break
            except BrowserRefused as refusal:
                if refusal.reason != "gone" or is_last_try:
                    raise
                host.stop()
        return record

    def _running_host(self) -> tuple[str, HostProcess]:
        with self._starting:
            if self._host is None or not self._host[1].is_alive:
                self.stop()
                host_id = new_id()
                self._host = host_id, HostProcess(self._platform.settings, self._token(host_id))
            return self._host

    def _token(self, host_id: str) -> str:
        return self._platform.master_key.derive(f"browser host {host_id}").hex()

    def _change(self, record: BrowserSession, **values: Any) -> None:
        same = (BrowserSession.owner_id == record.owner_id) & (BrowserSession.id == record.id)
        with self._platform.database.write(record.tenant_id) as session:
            session.execute(update(BrowserSession).where(same).values(values))


def forget_session(session: Session, owner_id: str) -> None:
    """The server whose host holds the browser then closes it."""
    session.execute(delete(BrowserSession).where(BrowserSession.owner_id == owner_id))


def forget_copies(session: Session, parent_id: str) -> None:
    session.execute(delete(BrowserSession).where(BrowserSession.parent_id == parent_id))


def _bound_to(owner_id: str) -> bytes:
    return f"browser of {owner_id}".encode()
