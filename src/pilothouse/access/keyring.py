"""Finds the key behind a token, with a short memory so that a busy client costs one query a second."""

import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import bindparam, select, update

from pilothouse.access import tokens
from pilothouse.access.caller import KeyGrant
from pilothouse.access.models import ApiKey
from pilothouse.core.database import Database, now, table_of
from pilothouse.core.errors import Overloaded

TRUSTED_SECONDS = 1.0  # So another process honours a revocation within this long.
LAST_USED_PRECISION = timedelta(minutes=1)

_KEYS = table_of(ApiKey)
_BY_DIGEST = select(_KEYS).where(_KEYS.c.digest == bindparam("digest"))


@dataclass(frozen=True)
class KnownKey:
    tenant_id: str
    name: str
    grant: KeyGrant
    trusted_until: float


class Keyring:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._known: dict[str, KnownKey] = {}

    def recall(self, token: str) -> KnownKey | None:
        """Never blocks."""
        key = self._known.get(tokens.digest(token))
        return key if key and key.trusted_until > time.monotonic() else None

    def look_up(self, token: str) -> KnownKey | None:
        # If a key is revoked meanwhile, what is found here goes into a memory that has been thrown away.
        known, digest, until = self._known, tokens.digest(token), time.monotonic() + TRUSTED_SECONDS
        with self._database.across_tenants() as connection:
            row = connection.execute(_BY_DIGEST, {"digest": digest}).first()
        if row is None:
            known.pop(digest, None)
            return None
        grant = KeyGrant(frozenset(row.scopes), frozenset(row.actions), row.creator_id, row.id)
        key = known[digest] = KnownKey(row.tenant_id, row.name, grant, until)
        if row.last_used_at is None or now() - row.last_used_at > LAST_USED_PRECISION:
            with suppress(Overloaded), self._database.write(row.tenant_id) as session:
                session.execute(update(ApiKey).where(ApiKey.id == row.id).values(last_used_at=now()))
        return key

    def forget_all(self) -> None:
        self._known = {}
