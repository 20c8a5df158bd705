"""Backing up, restoring and moving. They hold the database, and so need nobody's permission."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

from sqlalchemy.exc import DBAPIError

from pilothouse.access.master_key import unlock
from pilothouse.core.blobs import open_blobs
from pilothouse.core.data_dir import prepare_data_dir
from pilothouse.core.database import Database, now
from pilothouse.core.engines import database_url
from pilothouse.core.errors import Conflict, Invalid, Overloaded
from pilothouse.core.revisions import CONSOLE, TRACES
from pilothouse.core.settings import Settings
from pilothouse.upkeep.backup.archive import (
    Damaged,
    File,
    Header,
    Record,
    Rows,
    is_archive,
    read_archive,
    write_archive,
)
from pilothouse.upkeep.backup.auditing import add_entry
from pilothouse.upkeep.backup.connecting import explained
from pilothouse.upkeep.backup.files import files_in, receiving_files
from pilothouse.upkeep.backup.keys import drop_secrets, keep_key, key_of
from pilothouse.upkeep.backup.loading import empty_database
from pilothouse.upkeep.backup.reading import snapshot

_COUNTED = {"pilothouse_trace_summaries": "trace", "pilothouse_agents": "agent", "pilothouse_runs": "run"}


@dataclass
class Copied:
    """Each count goes by what a person would call the thing."""

    held: Counter[str] = field(default_factory=lambda: Counter(dict.fromkeys([*_COUNTED.values(), "file"], 0)))
    failed: dict[str, int] = field(default_factory=dict)
    dropped: dict[str, int] = field(default_factory=dict)
    as_of: datetime = field(default_factory=now)

    def counting(self, records: Iterable[Any]) -> Iterator[Any]:
        for record in records:
            if isinstance(record, File):
                self.held["file"] += 1
            elif isinstance(record, Rows) and record.table in _COUNTED:
                self.held[_COUNTED[record.table]] += len(record.rows)
            yield record


def back_up(settings: Settings, path: Path, *, with_key: bool = False, overwrite: bool = False) -> Copied:
    """Whether or not the console is serving."""
    copied, store = Copied(), open_blobs(settings).store

    def records() -> Generator[Record]:
        with snapshot(database_url(settings)) as source:
            if with_key:
                source.header.secret_key = key_of(source.header, settings)
            yield source.header
            yield from source.rows()
        yield from files_in(store)

    with explained("No backup was made"), closing(records()) as everything:
        if not path.parent.is_dir():
            raise Invalid(f"There is no folder {path.parent}.")
        if path.exists() and not is_archive(path):
            raise Conflict(f"{path} exists and is no backup. Choose another name.")
        if path.exists() and not overwrite:
            raise Conflict(f"{path} exists. Choose another name, or add --overwrite.")
        write_archive(path, copied.counting(everything))
    _note_backup(settings, f"{path.name}, {'with' if with_key else 'without'} the secret key")
    return copied


def check(settings: Settings, path: Path, *, key_file: Path | None = None, without_secrets: bool = False) -> Copied:
    """Reads all of it, and changes nothing."""
    with explained("The backup cannot be read"), path.open("rb") as file:
        header, records = read_archive(file)
        _require_known(header)
        if not without_secrets:
            key_of(header, settings, key_file)
        copied = Copied(as_of=header.began_at)
        for _ in copied.counting(records):
            pass
    return copied


def restore(
    settings: Settings,
    path: Path,
    *,
    key_file: Path | None = None,
    without_secrets: bool = False,
    keep_files: bool = False,
) -> Copied:
    from pilothouse.upkeep.backup.unfinished import end_unfinished

    url, store = database_url(settings), open_blobs(settings).store
    with explained("Nothing was restored"), path.open("rb") as file:
        header, records = read_archive(file)
        _require_known(header)
        secret = None if without_secrets else key_of(header, settings, key_file)
        copied = Copied(as_of=header.began_at)
        prepare_data_dir(settings.data_dir)
        with empty_database(url, header.revisions) as target, receiving_files(store, keep=keep_files) as put_files:
            sections = groupby(copied.counting(records), type)
            for expected, load in ((Rows, target.fill), (File, put_files), (None, list)):
                kind, section = next(sections, (expected, ()))
                if kind is not expected:
                    raise Damaged("its records are out of order")
                load(section)
            copied.failed = end_unfinished(target.console)
            add_entry(target.console, "restore", f"as of {header.began_at:%Y-%m-%d %H:%M:%S} UTC")
            if secret is None:
                copied.dropped = drop_secrets(target.console)
            elif not settings.secret_key:
                keep_key(settings, secret)
    if settings.secret_key or settings.uses_sqlite or secret:
        with closing(Database(url)) as database:
            unlock(database, settings)
    return copied


def move(source: Settings, destination: Settings, *, keep_files: bool = False) -> Copied:
    """From a stopped console, so nothing has happened since and unfinished work goes on. The source stays as it is."""
    if not source.uses_sqlite or destination.uses_sqlite:
        raise Invalid("A move is from SQLite to PostgreSQL. For any other way, back up and restore.")
    copied, url = Copied(), database_url(destination)
    with (
        explained("Nothing was moved"),
        snapshot(database_url(source), stopped=True) as stopped,
        empty_database(url, stopped.header.revisions) as target,
        ExitStack() as stack,
    ):
        if destination.blob_url != source.blob_url:
            put_files = stack.enter_context(receiving_files(open_blobs(destination).store, keep=keep_files))
            put_files(copied.counting(files_in(open_blobs(source).store)))
        else:
            del copied.held["file"]
        target.fill(copied.counting(stopped.rows()))
        add_entry(target.console, "move", "from SQLite to PostgreSQL")
    return copied


def require_console(settings: Settings) -> None:
    with explained("Cannot open the database"), snapshot(database_url(settings)):
        pass


def _note_backup(settings: Settings, detail: str) -> None:
    """The backup stands even if the database takes no write, as a replica or a full disk does not."""
    with (
        suppress(DBAPIError, Overloaded),
        closing(Database(database_url(settings))) as database,
        database.across_tenants(write=True) as connection,
    ):
        add_entry(connection, "backup", detail)


def _require_known(header: Header) -> None:
    if header.revisions.console not in CONSOLE.known or header.revisions.traces not in {None, *TRACES.known}:
        raise Invalid(
            f"This backup is of a newer Pilothouse ({header.version[:40]!r}). Upgrade Pilothouse to restore it."
        )
