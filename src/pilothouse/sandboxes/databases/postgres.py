"""Creates a sandbox's PostgreSQL databases, and drops exactly those."""

import json
import logging
import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pilothouse.core.errors import Invalid
from pilothouse.sandboxes.databases.inside.plan import own_name
from pilothouse.sandboxes.local.workspace import Workspace

if TYPE_CHECKING:
    from psycopg import Connection

logger = logging.getLogger(__name__)

RECORD = ".postgres.json"
WAIT_SECONDS = 60
# Beside the workspaces: a file for each database that could not be dropped, whose time is that of the last try.
LEFTOVERS = ".undropped"
TRYING_DAYS, LONGEST_PAUSE_SECONDS = 7, 3600


def create_database(workspace: Workspace, name: str, server: Mapping[str, str]) -> None:
    """Safe to call again. The record comes first, so that no crash leaves a database that nothing knows of."""
    import psycopg
    from psycopg.sql import SQL, Identifier

    if name != own_name(name, workspace.sandbox_id):
        raise Invalid(f"{name} is not the name of one of this sandbox's databases.")
    try:
        with _connect(server) as connection:
            record = workspace.databases / f"{name}{RECORD}"
            record.touch(0o600)
            record.write_text(json.dumps(dict(server)), encoding="utf-8")
            if not connection.execute("SELECT FROM pg_database WHERE datname = %s", [name]).rowcount:
                connection.execute(SQL("CREATE DATABASE {}").format(Identifier(name)))
    except psycopg.Error as error:
        raise Invalid(
            f"The PostgreSQL database {name} could not be created: {' '.join(str(error).split())} "
            "Under env in .pilothouse/sandbox.yml, set PGHOST, PGPORT, PGUSER and PGPASSWORD to a server on which "
            "the user may create databases, or DATABASE_URL to a database that the sandbox may change."
        ) from None


def drop_databases(workspace: Workspace) -> None:
    """A sandbox can write its own records, so one that names anything but its own database is passed over."""
    for record in workspace.databases.glob(f"*{RECORD}"):
        name = record.name.removesuffix(RECORD)
        if name != own_name(name, workspace.sandbox_id):
            continue
        try:
            _drop(name, json.loads(record.read_text(encoding="utf-8")))
        except Exception as error:
            logger.warning("The sandbox's database %s could not be dropped. The reaper will try again. %s", name, error)
            leftover = workspace.path.with_name(LEFTOVERS) / f"{name}.{int(time.time())}"
            leftover.parent.mkdir(0o700, exist_ok=True)
            record.replace(leftover)
            os.utime(leftover)
        record.unlink(missing_ok=True)


def drop_leftovers(root: Path) -> None:
    """Each pause is half the time since the first failure. A call ends at its first, as one can take seconds."""
    for leftover in (root / LEFTOVERS).glob("*"):
        with suppress(FileNotFoundError):  # Another of the console's processes was quicker.
            if named := re.fullmatch(r"(\w+_sandbox_\w{1,8})\.(\d+)", leftover.name):
                age, pause = time.time() - int(named[2]), time.time() - leftover.stat().st_mtime
                if pause >= min(age / 2 - 1, LONGEST_PAUSE_SECONDS) and not _try_again(leftover, named[1], age):
                    return


def _try_again(leftover: Path, name: str, age: float) -> bool:
    """False if it is to be tried once more."""
    server = leftover.read_bytes()
    try:
        _drop(name, json.loads(server))
    except Exception as error:
        if age < TRYING_DAYS * 86400:
            os.utime(leftover)
            return False
        logger.warning("The database %s could not be dropped in %d days. Drop it by hand. %s", name, TRYING_DAYS, error)
    leftover.unlink()
    return True


def _drop(name: str, server: Mapping[str, str]) -> None:
    from psycopg.sql import SQL, Identifier

    with _connect(server) as connection:
        for each in (name, f"test_{name}"):  # Django's tests leave theirs when they are cut off.
            connection.execute(SQL("DROP DATABASE IF EXISTS {} WITH (FORCE)").format(Identifier(each)))


def _connect(server: Mapping[str, str]) -> "Connection[Any]":
    import psycopg
    from psycopg.conninfo import make_conninfo

    # An empty password keeps the console's own PGPASSWORD from a server that a checkout names. ~/.pgpass still applies.
    given = {"password": "", **server, "dbname": "postgres", "connect_timeout": "10"}
    connection = psycopg.connect(make_conninfo("", **given), autocommit=True)
    connection.execute(f"SET statement_timeout = '{WAIT_SECONDS}s'")
    return connection
