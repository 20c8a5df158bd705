"""A set of tables, and bringing a database up to the newest of its Alembic revisions."""

import re
import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection, Engine, column, inspect, select, table

from pilothouse.core.engines import take_turn
from pilothouse.core.errors import Misconfigured

REVISION_LINE = re.compile(r"""^(revision|down_revision)\b[^=\n]*= *["'](.+?)["']""", re.MULTILINE)

_alembic_in_use = threading.RLock()  # `alembic.op` is one proxy for the whole process.


class Schema(NamedTuple):
    revisions: Path
    version_table: str

    @property
    def known(self) -> set[str]:
        return {revision for kind, revision in self._lines() if kind == "revision"}

    @property
    def head(self) -> str:
        lines = self._lines()
        [head] = {each for _, each in lines} - {each for kind, each in lines if kind == "down_revision"}
        return head

    def migrate(self, engine: Engine, then: Callable[[Connection], None] | None = None) -> None:
        """In one transaction, so a crash leaves nothing half done and processes that start together take turns."""
        with engine.connect() as connection:
            if self.revision_in(connection) == self.head:
                return
        with _alembic_in_use, engine.begin() as connection:
            driver = connection.connection.driver_connection
            if isinstance(driver, sqlite3.Connection) and not driver.in_transaction:
                connection.exec_driver_sql("BEGIN IMMEDIATE")  # The driver begins no transaction for DDL by itself.
            take_turn(connection, self.version_table)
            if self.revision_in(connection) != self.head:
                self.upgrade(connection)
                if then:
                    then(connection)

    def revision_in(self, connection: Connection) -> str | None:
        """Refuses one of a newer release."""
        if not inspect(connection).has_table(self.version_table):
            return None
        current: str | None = connection.scalar(select(column("version_num")).select_from(table(self.version_table)))
        self.refuse_unknown(current)
        return current

    def refuse_unknown(self, revision: str | None) -> None:
        if revision is not None and revision not in self.known:
            raise Misconfigured(
                f"This database was written by a newer Pilothouse (revision {revision}), and was left as it is. "
                "Upgrade Pilothouse to open it."
            )

    def upgrade(self, connection: Connection, to: str = "head") -> None:
        from alembic.operations import Operations
        from alembic.runtime.migration import MigrationContext, MigrationStep, RevisionStep
        from alembic.script import ScriptDirectory

        scripts = ScriptDirectory(str(self.revisions), version_locations=[str(self.revisions)])

        def steps(current: Any, _: MigrationContext) -> list[RevisionStep]:
            newest_first = list(scripts.iterate_revisions(to, current or "base"))
            return [
                MigrationStep.upgrade_from_script(scripts.revision_map, script) for script in reversed(newest_first)
            ]

        options = {"version_table": self.version_table, "transactional_ddl": True, "fn": steps}
        context = MigrationContext.configure(connection, opts=options)
        with _alembic_in_use, Operations.context(context):
            context.run_migrations()

    def _lines(self) -> list[tuple[str, str]]:
        """Reads the files as text, because importing Alembic would add a fifth of a second to every start."""
        return [line for path in self.revisions.glob("*.py") for line in REVISION_LINE.findall(path.read_text("utf-8"))]
