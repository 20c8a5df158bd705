"""Filled stores, and a copy of one for each pass to change."""

import json
import shutil
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import mkdtemp
from typing import Self

import psycopg
from sqlalchemy import func, select

from benchmarks.everything.filling.whole import fill_store
from benchmarks.everything.serving import Store, served
from pilothouse import Pilothouse
from pilothouse.core.database import Base
from tests.support.postgres import Postgres

FRESH_SECONDS = 4 * 3600  # After that, too much of its traffic has left the pages' usual window of a day.


class Stores(ExitStack):
    def __init__(self, scratch: Path, keep: Path | None, on_postgres: bool, seed: int) -> None:
        super().__init__()
        self._scratch, self._keep, self._on_postgres, self._seed = scratch, keep, on_postgres, seed
        self._folder = (keep or scratch).resolve() / ("postgres" if on_postgres else "sqlite")
        self._postgres: Postgres | None = None

    def __enter__(self) -> Self:
        if self._on_postgres:
            kept_in = self._keep and self._folder / "server"
            if kept_in:
                kept_in.mkdir(parents=True, exist_ok=True)
            self._postgres = Postgres(durable=True, kept_in=kept_in)
            self.callback(self._postgres.stop)
        return self

    def copy(self, scale: int) -> Store:
        name = f"seed_{self._seed}_scale_{scale}"
        original, ids_file = self._folder / name, self._folder / f"{name}.json"
        if not ids_file.exists() or time.time() - ids_file.stat().st_mtime > FRESH_SECONDS:
            print(f"Filling at {scale}x", file=sys.stderr)
            ids_file.unlink(missing_ok=True)
            shutil.rmtree(original, ignore_errors=True)
            with served(Store(original, self._new_database(name), scale, self._seed, {})) as serving:
                ids = fill_store(serving)
            ids_file.write_text(json.dumps(ids))
        folder = shutil.copytree(original / "data", Path(mkdtemp(dir=self._scratch)) / "data").parent
        url = self._new_database("in_use", like=name)
        return Store(folder, url, scale, self._seed, json.loads(ids_file.read_text()))

    def _new_database(self, name: str, like: str = "template1") -> str | None:
        if not self._postgres:
            return None
        self._run("postgres", f"DROP DATABASE IF EXISTS {name} (FORCE)")
        self._run("postgres", f"CREATE DATABASE {name} TEMPLATE {like}")
        self._run(name, "VACUUM ANALYZE")  # As autovacuum would have by then.
        return self._postgres.url(name)

    def _run(self, database: str, statement: str) -> None:
        with psycopg.connect(self._postgres.url(database), autocommit=True) as connection:
            connection.execute(statement)


def row_counts(console: Pilothouse) -> dict[str, int]:
    with console.platform.database.across_tenants() as connection:
        return {
            name.removeprefix("pilothouse_"): connection.scalar(select(func.count()).select_from(table))
            for name, table in sorted(Base.metadata.tables.items())
        }
