"""A PostgreSQL of the benchmark's own, with its default settings, and what it has spent."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

sys.path.append(str(Path(__file__).parents[1]))

from tests.support.postgres import Postgres


class Database:
    def __init__(self, server: Postgres, url: str) -> None:
        self.url, self._root = url, psutil.Process(server.pid)

    def cpu(self) -> float:
        """Seconds, of all the server's processes."""
        seconds = sum(self._root.cpu_times()[:4])
        for process in self._root.children():
            with suppress(psutil.NoSuchProcess):
                seconds += sum(process.cpu_times()[:2])
        return seconds

    def size(self) -> int:
        return self._number("pg_database_size(current_database())")

    def logged(self) -> int:
        """Bytes of write-ahead log so far."""
        return self._number("pg_current_wal_lsn() - '0/0'")

    def run(self, statement: str) -> None:
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(statement)

    def _number(self, expression: str) -> int:
        with psycopg.connect(self.url) as connection:
            return int(connection.execute(f"SELECT {expression}").fetchone()[0])


@contextmanager
def postgres(kept_in: Path | None = None) -> Iterator[Database]:
    if kept_in:
        kept_in.mkdir(parents=True, exist_ok=True)
    server = Postgres(durable=True, kept_in=kept_in)
    try:
        yield Database(server, server.url("postgres"))
    finally:
        server.stop()
