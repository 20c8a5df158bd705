"""The two sets of tables, each with revisions of its own: the console's and the trace store's."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import URL

from pilothouse.core.migrate import Schema

_PACKAGE = Path(__file__).parents[1]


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
                schema.refuse_unknown(revision)
