"""Brings a database up to the newest revision in a folder of Alembic revisions."""

import re
import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, column, inspect, select, table

from pilothouse.core.engines import take_turn
from pilothouse.core.errors import Misconfigured

REVISION_LINE = re.compile(r"""^(revision|down_revision)\b[^=\n]*= *["'](.+?)["']""", re.MULTILINE)

_alembic_in_use = threading.RLock()  # `alembic.op` is one proxy for the whole process.


def migrate(
    engine: Engine, versions_dir: Path, version_table: str, then: Callable[[Connection], None] | None = None
) -> None:
    """Runs in one transaction, so a crash leaves nothing half done and processes that start together take turns."""
    known, head = read_revisions(versions_dir)
    with engine.connect() as connection:
        if current_revision(connection, version_table, known) == head:
            return
    with _alembic_in_use, engine.begin() as connection:
        driver = connection.connection.driver_connection
        if isinstance(driver, sqlite3.Connection) and not driver.in_transaction:
            connection.exec_driver_sql("BEGIN IMMEDIATE")  # The driver begins no transaction for DDL by itself.
        take_turn(connection, version_table)
        if current_revision(connection, version_table, known) != head:
            upgrade(connection, versions_dir, version_table)
            if then:
                then(connection)


def read_revisions(versions_dir: Path) -> tuple[set[str], str]:
    """Reads the files as text, because importing Alembic would add a fifth of a second to every start."""
    lines = [line for path in versions_dir.glob("*.py") for line in REVISION_LINE.findall(path.read_text("utf-8"))]
    known = {revision for kind, revision in lines if kind == "revision"}
    [head] = known - {revision for kind, revision in lines if kind == "down_revision"}
    return known, head


def current_revision(connection: Connection, version_table: str, known: set[str]) -> str | None:
    if not inspect(connection).has_table(version_table):
        return None
    current: str | None = connection.scalar(select(column("version_num")).select_from(table(version_table)))
    refuse_unknown(current, known)
    return current


def refuse_unknown(revision: str | None, known: set[str]) -> None:
    if revision is not None and revision not in known:
        raise Misconfigured(
            f"This database was written by a newer Pilothouse (revision {revision}), and was left as it is. "
            "Upgrade Pilothouse to open it."
        )


def upgrade(connection: Connection, versions_dir: Path, version_table: str, to: str = "head") -> None:
    from alembic.operations import Operations
    from alembic.runtime.migration import MigrationContext, MigrationStep, RevisionStep
    from alembic.script import ScriptDirectory

    scripts = ScriptDirectory(str(versions_dir), version_locations=[str(versions_dir)])

    def steps(current: Any, _: MigrationContext) -> list[RevisionStep]:
        newest_first = list(scripts.iterate_revisions(to, current or "base"))
        return [MigrationStep.upgrade_from_script(scripts.revision_map, script) for script in reversed(newest_first)]

    options = {"version_table": version_table, "transactional_ddl": True, "fn": steps}
    context = MigrationContext.configure(connection, opts=options)
    with _alembic_in_use, Operations.context(context):
        context.run_migrations()
