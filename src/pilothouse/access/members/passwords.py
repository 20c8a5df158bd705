"""Passwords, as Argon2id hashes."""

import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from pilothouse.core.errors import Overloaded
from pilothouse.core.text import storable

if TYPE_CHECKING:
    from argon2 import PasswordHasher

# Each hash takes 19 MB and a core, and anyone can ask for one.
_at_once = threading.BoundedSemaphore(4)
LONGEST_WAIT_SECONDS = 5


def hash_password(password: str) -> str:
    with _hasher() as hasher:
        return hasher.hash(_normal(password))


def is_right(password: str, stored_hash: str | None) -> bool:
    """Takes as long when there is no hash, so that the time does not tell who is a member."""
    from argon2.exceptions import VerifyMismatchError

    if stored_hash is None:
        hash_password(password)
        return False
    try:
        with _hasher() as hasher:
            return hasher.verify(stored_hash, _normal(password))
    except VerifyMismatchError:
        return False


@contextmanager
def _hasher() -> Iterator["PasswordHasher"]:
    from argon2 import PasswordHasher

    if not _at_once.acquire(timeout=LONGEST_WAIT_SECONDS):
        raise Overloaded("Too many people are signing in at once. Try again shortly.")
    try:
        yield PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)
    finally:
        _at_once.release()


def _normal(password: str) -> str:
    """Keyboards differ in how they compose an accent, and a paste often brings a space."""
    return unicodedata.normalize("NFKC", storable(password)).strip()
