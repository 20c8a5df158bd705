"""The two sets of tables, each with revisions of its own: the console's and the trace store's."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import URL, Connection

from pilothouse.core.migrate import current_revision, read_revisions, refuse_unknown, upgrade

_PACKAGE = Path(__file__).parents[1]


class Schema(NamedTuple):
    revisions: Path
    version_table: str

    @property
    def head(self) -> str:
        return read_revisions(self.revisions)[1]

    @property
    def known(self) -> set[str]:
        return read_revisions(self.revisions)[0]

    def revision_in(self, connection: Connection) -> str | None:
        """Refuses one of a newer release."""
        return current_revision(connection, self.version_table, self.known)

    def upgrade(self, connection: Connection, to: str = "head") -> None:
        upgrade(connection, self.revisions, self.version_table, to)


CONSOLE = Schema(_PACKAGE / "core/migrations", "pilothouse_version")
TRACES = Schema(_PACKAGE / "traces/store/migrations", "pilothouse_trace_version")


def trace_file(main: Path) -> Path:
    return main.with_suffix(".traces.db")


def search_file(main: Path) -> Path:
    return main.with_suffix(".search.db")


def refuse_newer_files(url: URL) -> None:
    """On SQLite. An ordinary connection would change the files, by setting their mode or by moving their log in."""
    main = Path(str(url.database))
    for schema, path in ((CONSOLE, main), (TRACES, trace_file(main))):
        uri = f"{path.absolute().as_uri()}?mode=ro&immutable={not Path(f'{path}-wal').exists():d}"
        # What else is wrong with the file is reported as it is opened.
        with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as peek:
            for (revision,) in peek.execute(f"SELECT version_num FROM {schema.version_table}").fetchall():
                refuse_unknown(revision, schema.known)
