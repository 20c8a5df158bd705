"""Secrets, encrypted in one table, and the scrubber that knows them."""

import json
import logging
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from pilothouse.access import sealing
from pilothouse.access.master_key import MasterKey, is_in_use
from pilothouse.access.models import Secret
from pilothouse.access.scrubber import Scrubber
from pilothouse.core.database import NO_TENANT, Database, after_commit, new_id, now, tenant_of
from pilothouse.core.errors import Forbidden, NotFound, Overloaded

logger = logging.getLogger(__name__)

PASSING_SECONDS = 600
FRESH_SECONDS = 1.0  # So a secret that another process saved is masked here within this long.
# Ends the name of a secret that is so short that masking it would hide ordinary text.
UNMASKED = "#unmasked"
RETIRED = "retired/"  # The time until which it is masked follows.
# The keys from before each rotation, for what a server that was still running sealed with its own.
FORMER_KEYS = f"former keys{UNMASKED}"
ROTATED = "The secret key has been rotated, and this server has the old one. Start it again with the new key."


class _Cached(NamedTuple):
    scrubber: Scrubber
    sealed: set[bytes | str]
    fresh_until: float


class Vault:
    def __init__(self, database: Database, key: MasterKey, known_elsewhere: Iterable[str]) -> None:
        """`known_elsewhere` are credentials from outside the vault, which every tenant's scrubber masks too."""
        self._database = database
        self._key = key
        self._sealing_key = key.derive("vault")
        self._known_elsewhere = set(known_elsewhere)
        self._scrubbers: dict[str, _Cached] = {}
        self._changed_at: dict[str, float] = {}
        self._passing: dict[tuple[str, str], float] = {}

    def put(self, session: Session, name: str, value: str, *, host: str | None = None) -> None:
        """With a host, the secret is given out for that host alone."""
        self._require_current_key(session)
        session.merge(self._sealed_row(session, name, value, host))
        after_commit(session, partial(self.read_anew, tenant_of(session)))

    def add_under(self, session: Session, prefix: str, values: Iterable[str]) -> None:
        """Each by a new name, as for values that are kept only to be masked."""
        self._require_current_key(session)
        session.add_all(self._sealed_row(session, prefix + new_id(), value, None) for value in values)
        after_commit(session, partial(self.read_anew, tenant_of(session)))

    def get(self, session: Session, name: str, *, host: str | None = None) -> str:
        secret = session.scalar(select(Secret).where(Secret.name == name))
        if secret is None:
            raise NotFound(f"No secret named {name} is saved.")
        return self._given_out(secret, host)

    def get_each(self, session: Session, names: Sequence[str]) -> dict[str, str]:
        """Those that are saved, by name. None of them may have a host."""
        found = session.scalars(select(Secret).where(Secret.name.in_(names)))
        return {secret.name: self._given_out(secret, None) for secret in found}

    def names(self, session: Session, prefix: str) -> list[str]:
        return list(session.scalars(select(Secret.name).where(self._is_under(prefix))))

    def delete(self, session: Session, *names: str) -> None:
        session.execute(delete(Secret).where(Secret.name.in_(names)))
        after_commit(session, partial(self.read_anew, tenant_of(session)))

    def seal(self, data: bytes, bound_to: bytes) -> bytes:
        """Encrypts data that is kept elsewhere. It opens only with the same `bound_to`.

        Keep it in a column whose name begins with `sealed`, which is how a rotation finds it.
        """
        return sealing.seal(self._sealing_key, data, bound_to)

    def unseal(self, sealed: bytes, bound_to: bytes) -> bytes:
        own_key = sealing.own_key_of(sealed, [self._sealing_key])
        if own_key is None:
            with self._database.read(NO_TENANT) as session:
                self._require_current_key(session)
                own_key = sealing.own_key_of(sealed, self.all_keys(session))
        if own_key is None:
            raise ValueError("This value was not sealed by this console.")
        return sealing.unseal(own_key, sealed, bound_to)

    def all_keys(self, session: Session) -> list[bytes]:
        """The one that seals, and those that did. The session is the console's own."""
        stored = session.scalar(select(Secret).where(Secret.name == FORMER_KEYS))
        own_key = stored and sealing.own_key_of(stored.sealed, [self._sealing_key])
        former = sealing.unseal(own_key, stored.sealed, _bound_to(stored)) if stored and own_key else b""
        return [self._sealing_key, *map(bytes.fromhex, former.decode().split())]

    def mask_for_a_while(self, tenant_id: str, value: str) -> None:
        """In this process, at once, and after it has left the vault: spans that hold it may still be on their way."""
        self._passing[tenant_id, value] = time.monotonic() + PASSING_SECONDS
        self.read_anew(tenant_id)

    def read_anew(self, tenant_id: str) -> None:
        """After a change, and before work that uses a secret which another process may have saved just now."""
        self._changed_at[tenant_id] = time.monotonic()

    def retire(self, session: Session, name: str) -> None:
        """Deletes it, and goes on masking it for a while. On PostgreSQL, every server does."""
        with suppress(NotFound):
            value = self.get(session, name)
            self.mask_for_a_while(tenant_of(session), value)
            if not self._database.is_sqlite:
                self.put(session, f"{RETIRED}{now().timestamp() + PASSING_SECONDS:012.0f}/{new_id()}", value)
        self.delete(session, name)

    def forget_retired(self) -> None:
        is_over = Secret.name.startswith(RETIRED) & (Secret.name < f"{RETIRED}{now().timestamp():012.0f}")
        with self._database.across_tenants(write=True) as connection:
            connection.execute(delete(Secret).where(is_over))

    def scrubber(self, tenant_id: str) -> Scrubber:
        """Reads the database at most once a second, and builds anew only when a secret has changed."""
        cached, started = self._scrubbers.get(tenant_id), time.monotonic()
        if cached and max(started, self._changed_at.get(tenant_id, 0) + FRESH_SECONDS) < cached.fresh_until:
            return cached.scrubber
        with self._database.read(tenant_id) as session:
            secrets = [secret for secret in session.scalars(select(Secret)) if not secret.name.endswith(UNMASKED)]
        passing = self._passing_of(tenant_id)
        sealed = {secret.sealed for secret in secrets} | passing
        if cached and cached.sealed == sealed:
            scrubber = cached.scrubber
        elif sealed:
            scrubber = Scrubber(self._known_elsewhere | passing | {self._unseal(secret) for secret in secrets})
        else:
            scrubber = self.common_scrubber
        self._scrubbers[tenant_id] = _Cached(scrubber, sealed, started + FRESH_SECONDS)
        return scrubber

    def scrub_for_all(self, text: str) -> str:
        """For the log. It masks for every tenant that this process has worked for, and never reads the database."""
        for scrubber in {self.common_scrubber, *(cached.scrubber for cached in self._scrubbers.copy().values())}:
            text = scrubber.scrub(text)
        return text

    @cached_property
    def common_scrubber(self) -> Scrubber:
        """For text that belongs to no tenant. It never reads the database."""
        return Scrubber(self._known_elsewhere)

    def _require_current_key(self, session: Session) -> None:
        if not is_in_use(session.connection(), self._key):
            if not self._database.refusal:
                logger.error(ROTATED)
            self._database.refuse_writes(ROTATED)
            raise Overloaded(ROTATED)

    def _passing_of(self, tenant_id: str) -> set[str]:
        for key, until in self._passing.copy().items():
            if until < time.monotonic():
                self._passing.pop(key, None)
        return {value for tenant, value in self._passing.copy() if tenant == tenant_id}

    def _sealed_row(self, session: Session, name: str, value: str, host: str | None) -> Secret:
        secret = Secret(tenant_id=tenant_of(session), name=name, host=host and host.lower())
        secret.sealed = self.seal(value.encode(), _bound_to(secret))
        return secret

    def _given_out(self, secret: Secret, host: str | None) -> str:
        if secret.host != (host and host.lower()):
            message = f"The secret {secret.name} was saved for another host. Enter it again to use it with this one."
            raise Forbidden(message)
        return self._unseal(secret)

    def _is_under(self, prefix: str) -> ColumnElement[bool]:
        """SQLite's LIKE uses no index. On PostgreSQL a range would depend on the collation."""
        if self._database.is_sqlite:
            return Secret.name.between(prefix, prefix + chr(sys.maxunicode))
        return Secret.name.startswith(prefix, autoescape=True)

    def _unseal(self, secret: Secret) -> str:
        return self.unseal(secret.sealed, _bound_to(secret)).decode()


def _bound_to(secret: Secret) -> bytes:
    """Authenticated with the value, so that a row that is given another tenant or host no longer opens."""
    return json.dumps([secret.tenant_id, secret.name, secret.host]).encode()
