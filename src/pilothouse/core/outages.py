"""Trouble with storage that passes by itself: what to call it, and how to wait it out."""

import errno
import sqlite3
import time
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from pilothouse.core.errors import Overloaded

P = ParamSpec("P")
T = TypeVar("T")

PATIENCE_SECONDS = 60
_POSTGRES_DISK_FULL = "53100"
_SQLITE_DISK_FULL = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)


class Outage(Overloaded):
    """Of the console's own storage."""


class DiskFull(Outage):
    code, retry_after = "disk_full", 5

    def __init__(self) -> None:
        super().__init__("The console's disk is full, so this was not saved. Try again once there is room.")


class CommitInDoubt(Outage):
    code = "outcome_unknown"

    def __init__(self) -> None:
        super().__init__("The database went away as this was being saved, so it may have been. Look before you retry.")


def is_disk_full(error: BaseException) -> bool:
    error = getattr(error, "orig", error)
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(error, "sqlstate", None) == _POSTGRES_DISK_FULL
        or getattr(error, "sqlite_errorcode", None) in _SQLITE_DISK_FULL
    )


def patiently(save: Callable[P, T], *arguments: P.args, **named: P.kwargs) -> T:
    """For the outcome of work that cannot be done again, which is only in memory. `save` must bear a repeat."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return save(*arguments, **named)
        except Overloaded:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)
