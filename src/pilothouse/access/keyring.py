"""Finds the key behind a token. A thread keeps those in use fresh, so that a request seldom waits for a query."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from heapq import nlargest
from typing import Any

from sqlalchemy import Row, bindparam, select, update

from pilothouse.access import tokens
from pilothouse.access.caller import KeyGrant
from pilothouse.access.members.directory import TRUSTED_SECONDS, Directory
from pilothouse.access.models import ApiKey
from pilothouse.core.database import Database, now, table_of
from pilothouse.core.errors import Overloaded

LAST_USED_PRECISION = timedelta(minutes=1)
KEPT_FRESH_FOR, MOST_KEPT_FRESH = timedelta(minutes=10), 200

_KEYS = table_of(ApiKey)
_BY_DIGESTS = select(_KEYS).where(_KEYS.c.digest.in_(bindparam("digests", expanding=True)))


@dataclass(frozen=True)
class KnownKey:
    tenant_id: str
    name: str
    grant: KeyGrant
    trusted_until: float  # So a revocation holds within a second, even if the thread is stuck.


class Keyring:
    def __init__(self, database: Database, directory: Directory) -> None:
        self._database = database
        self._directory = directory
        self._known: dict[str, KnownKey] = {}
        self._used_at: dict[str, datetime] = {}
        self._keeper: threading.Thread | None = None
        self._closing = threading.Event()
        self._lock = threading.Lock()

    def recall(self, token: str) -> KnownKey | None:
        """Never blocks."""
        key = self._known.get(digest := tokens.digest(token))
        if key is None or key.trusted_until <= time.monotonic():
            return None
        self._used_at[digest] = now()
        return key

    def look_up(self, token: str) -> KnownKey | None:
        digest = tokens.digest(token)
        for _, key in self._read([digest]):
            self._used_at[digest] = now()
            self._start_keeper()
            return key
        return None

    def forget_all(self) -> None:
        self._known = {}

    def close(self) -> None:
        """Later use starts the thread again."""
        with self._lock:
            if self._keeper:
                self._closing.set()
                self._keeper.join()
                self._closing.clear()

    def _read(self, digests: list[str]) -> list[tuple[Row[Any], KnownKey]]:
        # If a key is revoked meanwhile, what is found here goes into a memory that has been thrown away.
        known, until = self._known, time.monotonic() + TRUSTED_SECONDS
        with self._database.across_tenants() as connection:
            rows = connection.execute(_BY_DIGESTS, {"digests": digests}).all()
        found = []
        for row in rows:
            grant = KeyGrant(frozenset(row.scopes), frozenset(row.actions), row.creator_id, row.id)
            key = known[row.digest] = KnownKey(row.tenant_id, row.name, grant, until)
            found.append((row, key))
        return found

    def _start_keeper(self) -> None:
        with self._lock:
            if not (self._keeper and self._keeper.is_alive()):
                self._keeper = threading.Thread(target=self._keep_fresh, name="pilothouse-keys", daemon=True)
                self._keeper.start()

    def _keep_fresh(self) -> None:
        is_last_round = False
        while not is_last_round:
            is_last_round = self._closing.wait(TRUSTED_SECONDS / 2)
            with suppress(Overloaded):
                self._refresh()

    def _refresh(self) -> None:
        used_at = self._used_at.copy()
        if not used_at:
            return
        rows = [row for row, _ in self._read(list(used_at))]
        self._directory.refresh({row.creator_id for row in rows if row.creator_id})
        for row in rows:
            if row.last_used_at is None or used_at[row.digest] - row.last_used_at > LAST_USED_PRECISION:
                with self._database.write(row.tenant_id) as session:
                    session.execute(update(ApiKey).filter_by(id=row.id).values(last_used_at=used_at[row.digest]))
        since = now() - KEPT_FRESH_FOR
        lately = (row.digest for row in rows if used_at[row.digest] > since)
        for digest in used_at.keys() - nlargest(MOST_KEPT_FRESH, lately, key=used_at.__getitem__):
            del self._used_at[digest]
            self._known.pop(digest, None)
