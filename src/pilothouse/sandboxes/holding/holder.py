"""This process as one that answers for its sandbox folder, and its way to those that answer for the others."""

import logging
import socket
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import timedelta
from functools import partial
from urllib.parse import urlsplit

from sqlalchemy import delete, select

from pilothouse.access.platform import Platform
from pilothouse.core.data_dir import keep_secret, prepare_data_dir
from pilothouse.core.database import NO_TENANT, new_id, now
from pilothouse.core.errors import Misconfigured, Overloaded
from pilothouse.sandboxes.holding.answering import answer
from pilothouse.sandboxes.holding.channel import GREETING_SECONDS, Channel
from pilothouse.sandboxes.holding.listener import Listener
from pilothouse.sandboxes.holding.remote import HolderGone, RemoteBackend
from pilothouse.sandboxes.local.backend import LocalBackend
from pilothouse.sandboxes.local.server import HOST
from pilothouse.sandboxes.models import HolderAddress, Sandbox

logger = logging.getLogger(__name__)

ROUND_SECONDS = 20
SILENT_TOO_LONG = timedelta(seconds=3 * ROUND_SECONDS)


class Holder:
    def __init__(self, platform: Platform) -> None:
        self._platform, self._backend = platform, LocalBackend(platform.settings)
        prepare_data_dir(self._backend.root)
        # It stays with the folder, so a process that starts again, or shares the folder, is the same holder.
        self.id = keep_secret(self._backend.root / ".holder", new_id())
        self._process_id = new_id()
        self._tunnels: dict[str, Listener] = {}
        self._opening = threading.Lock()
        self._stopping = threading.Event()
        try:
            self._listener = Listener(platform.settings.relay_host, self._converse)
        except OSError as error:
            raise Misconfigured(f"Cannot listen on the relay_host: {error.strerror}. Give this machine's.") from None
        self._announce()
        for chore in (self._announce, self._sweep):
            threading.Thread(target=self._repeat, args=[chore], name="pilothouse-holder", daemon=True).start()

    def backend_for(self, sandbox: Sandbox) -> RemoteBackend:
        return RemoteBackend(partial(self._connect, str(sandbox.holder)), sandbox.tenant_id, sandbox.id)

    def tunnel_to(self, sandbox: Sandbox) -> int:
        """A port on this machine's loopback that leads to the app of a sandbox that is held elsewhere."""
        with self._opening:
            if sandbox.id not in self._tunnels:
                self._tunnels[sandbox.id] = Listener(HOST, self.backend_for(sandbox).tunnel)
            return self._tunnels[sandbox.id].port

    def through_tunnel(self, sandbox: Sandbox, url: str) -> str:
        return urlsplit(url)._replace(netloc=f"{HOST}:{self.tunnel_to(sandbox)}").geturl()

    def close(self) -> None:
        self._stopping.set()
        with suppress(Overloaded), self._platform.database.write(NO_TENANT) as session:
            session.execute(delete(HolderAddress).where(HolderAddress.process_id == self._process_id))
        for listener in (self._listener, *self._tunnels.copy().values()):
            listener.close()

    def _connect(self, holder_id: str) -> Channel:
        alive = select(HolderAddress).filter_by(holder_id=holder_id).order_by(HolderAddress.seen_at.desc())
        with self._platform.database.read(NO_TENANT) as session:
            addresses = session.scalars(alive.where(HolderAddress.seen_at > now() - SILENT_TOO_LONG)).all()
        for address in addresses:
            connection = None
            try:
                connection = socket.create_connection((address.host, address.port), GREETING_SECONDS)
                return Channel(connection, self._platform.master_key, holder_id, is_caller=True)
            except OSError as error:
                logger.info("A sandbox's holder does not answer at %s:%d: %s", address.host, address.port, error)
                if connection:
                    connection.close()
        raise HolderGone

    def _converse(self, connection: socket.socket) -> None:
        with closing(Channel(connection, self._platform.master_key, self.id, is_caller=False)) as channel:
            answer(self._platform, self._backend, self.id, channel)

    def _repeat(self, chore: Callable[[], None]) -> None:
        while not self._stopping.is_set():
            try:
                with suppress(Overloaded):
                    chore()
            except Exception:
                logger.exception("Cannot look after this machine's sandboxes.")
            self._stopping.wait(ROUND_SECONDS)

    def _announce(self) -> None:
        host, port = self._platform.settings.relay_host, self._listener.port
        own = HolderAddress(process_id=self._process_id, holder_id=self.id, host=host, port=port, seen_at=now())
        with self._platform.database.write(NO_TENANT) as session:
            session.execute(delete(HolderAddress).where(HolderAddress.seen_at < now() - 10 * SILENT_TOO_LONG))
            session.merge(own)

    def _sweep(self) -> None:
        """Ends what was stopped, or booted again elsewhere, while this holder was away. The reaper sees one folder."""
        here, tunnelled = [each.id for each in self._backend.list_sandboxes()], list(self._tunnels)
        if not (here or tunnelled):
            return
        known = select(Sandbox.id, Sandbox.is_released, Sandbox.holder).where(Sandbox.id.in_(here + tunnelled))
        with self._platform.database.across_tenants() as connection:
            rows = connection.execute(known).all()
        for sandbox_id, is_released, holder in rows:
            if sandbox_id in here and (is_released or holder not in (None, self.id)):
                self._backend.terminate(sandbox_id)
            if sandbox_id in tunnelled and is_released:
                self._tunnels.pop(sandbox_id).close()
        self._backend.cleanup_expired()
