"""The data folder, the database and the blob store. It migrates nothing, so it is safe before an upgrade."""

import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import Connection, func, select, text
from sqlalchemy.exc import DBAPIError

from pilothouse.access.master_key import MasterKey, secret_of
from pilothouse.access.members.models import StoredMember
from pilothouse.access.models import VaultKey
from pilothouse.app.operating.backlog import read_backlog
from pilothouse.cli.doctor.findings import Finding
from pilothouse.core.blobs import open_blobs
from pilothouse.core.database import NO_TENANT, Database, new_id, table_of
from pilothouse.core.engines import database_url
from pilothouse.core.errors import PilothouseError
from pilothouse.core.revisions import CONSOLE, refuse_newer_files
from pilothouse.core.settings import Settings

LEAST_FREE_BYTES = 1 << 30
LONGEST_WAIT_SECONDS = 60
MOST_SKEW_SECONDS = 30


def examine(settings: Settings) -> Iterator[Finding]:
    yield _data_folder(settings.data_dir)
    try:
        yield from _database(settings)
    except PilothouseError as error:
        cause = getattr(error.__cause__, "orig", None)
        yield Finding("database", "failed", f"It cannot be read: {cause}".splitlines()[0] if cause else error.message)
    except DBAPIError as error:
        yield Finding("database", "failed", f"It cannot be read: {error.orig}".splitlines()[0])
    if settings.blob_url:
        yield _blobs(settings)
    elif not settings.uses_sqlite:
        yield Finding("files", "warning", "They are kept in the data folder. Several servers need PILOTHOUSE_BLOB_URL.")


def _data_folder(path: Path) -> Finding:
    nearest = next(folder for folder in (path, *path.parents) if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        return Finding("data folder", "failed", f"{nearest} is not a folder that this user may write to.")
    free = shutil.disk_usage(nearest).free
    if free < LEAST_FREE_BYTES:
        return Finding("data folder", "warning", f"The disk of {path} has only {free >> 20} MB free.")
    if nearest == path and os.name == "posix" and path.stat().st_mode & 0o077:
        return Finding("data folder", "warning", f"Other users can look into {path}. Run `chmod 700` on it.")
    return Finding("data folder", "ok", f"{path} has {free >> 30} GB free.")


def _database(settings: Settings) -> Iterator[Finding]:
    database = Database(database_url(settings))
    if not (database.is_sqlite or settings.secret_key):
        yield Finding("secret key", "failed", "On PostgreSQL, set PILOTHOUSE_SECRET_KEY.")
    if database.is_sqlite and not Path(str(database.url.database)).exists():
        yield Finding("database", "ok", "There is none yet. The first start makes it.")
        return
    if database.is_sqlite:
        refuse_newer_files(database.url)
    head = CONSOLE.head
    with database.across_tenants() as connection:
        revision = CONSOLE.revision_in(connection)
        version = ".".join(map(str, connection.dialect.server_version_info or ()))
        state = "is up to date" if revision == head else "is migrated at the next start" if revision else "is empty"
        yield Finding("database", "ok", f"{'SQLite' if database.is_sqlite else 'PostgreSQL'} {version}. It {state}.")
        if not database.is_sqlite:
            yield from _postgres(connection)
        if revision and (database.is_sqlite or settings.secret_key):
            yield _secret_key(connection, settings)
        if revision == head and settings.public_url:
            yield _admins(connection)
    if revision == head:
        yield _backlog(database)


def _postgres(connection: Connection) -> Iterator[Finding]:
    for name in ("fsync", "synchronous_commit"):
        if connection.scalar(select(func.current_setting(name))) == "off":
            yield Finding(
                "database", "failed", f"{name} is off, so a crash can lose what was acknowledged. Turn it on."
            )
    skew = abs(float(connection.scalar(text("SELECT extract(epoch FROM clock_timestamp())"))) - time.time())
    if skew > MOST_SKEW_SECONDS:
        yield Finding("clock", "warning", f"This machine's is {skew:.0f} seconds from the database's. Set both by NTP.")


def _secret_key(connection: Connection, settings: Settings) -> Finding:
    stored = connection.execute(select(table_of(VaultKey))).first()
    try:
        if stored is None or MasterKey(secret_of(settings, first_start=False), stored.salt).fits(stored.proof):
            return Finding("secret key", "ok", "It opens the vault.")
    except PilothouseError as error:
        return Finding("secret key", "failed", error.message)
    return Finding("secret key", "failed", "It is not this database's. Set PILOTHOUSE_SECRET_KEY to the one in use.")


def _admins(connection: Connection) -> Finding:
    if admins := connection.scalar(select(func.count()).where(StoredMember.role == "admin")):
        return Finding("sign-in", "ok", f"Admins: {admins}.")
    advice = "Unless your app signs people in, run `pilothouse users create`."
    return Finding("sign-in", "warning", f"There is no admin. {advice}")


def _backlog(database: Database) -> Finding:
    backlog = read_backlog(database)
    if backlog.longest_wait > LONGEST_WAIT_SECONDS:
        waited = f"Runs or jobs have waited {backlog.longest_wait / 60:.0f} minutes."
        return Finding("work", "warning", f"{waited} Is a server or a worker running, with the same --app?")
    if backlog.jobs_given_up:
        return Finding("work", "warning", f"Jobs that failed on every try: {backlog.jobs_given_up}. The log says why.")
    return Finding("work", "ok", "No run or job is overdue.")


def _blobs(settings: Settings) -> Finding:
    key = f"doctor/{new_id()}"
    try:
        blobs = open_blobs(settings)
        blobs.put(NO_TENANT, key, b"probe")
        blobs.get(NO_TENANT, key)
        blobs.delete_prefix(NO_TENANT, key)
    except PilothouseError as error:
        return Finding("files", "failed", error.message)
    except OSError as error:
        return Finding("files", "failed", f"The folder of PILOTHOUSE_BLOB_URL takes no file: {error.strerror}.")
    return Finding("files", "ok", "A file was written, read and deleted.")
