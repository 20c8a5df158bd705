"""A database from a newer release is refused as the console is made, and nothing in it changes."""

import shutil
import sqlite3
from contextlib import closing

import psycopg
import pytest

from pilothouse import PilothouseError
from pilothouse.upkeep.backup.copies import back_up
from tests.support.backups import files_under, opened, place

FILES = {"pilothouse.db": "pilothouse_version", "pilothouse.traces.db": "pilothouse_trace_version"}


@pytest.mark.parametrize("newer", FILES)
@pytest.mark.parametrize("left", ["closed", "killed", "copied"])
def test_sqlite_files_stay_byte_for_byte(tmp_path, newer, left):
    (source := tmp_path / "source").mkdir()
    for name, table in FILES.items():
        with closing(sqlite3.connect(source / name, isolation_level=None)) as connection:
            connection.execute(f"PRAGMA journal_mode={'DELETE' if left == 'copied' else 'WAL'}")
            connection.execute(f"CREATE TABLE {table} AS SELECT '{'9999' if name == newer else '0001'}' AS version_num")
            if left == "killed" and name == newer:
                shutil.copytree(source, tmp_path / "killed")
    folder = tmp_path / "killed" if left == "killed" else source
    before = files_under(folder)
    with pytest.raises(PilothouseError, match="newer Pilothouse"), opened(place(folder)):
        pass
    with pytest.raises(PilothouseError, match="newer Pilothouse"):
        back_up(place(folder), tmp_path / "backup")
    assert files_under(folder) == before


def test_a_newer_trace_store_keeps_postgres_from_being_migrated(tmp_path, postgres_url):
    with psycopg.connect(url := postgres_url(), autocommit=True) as connection:
        connection.execute("CREATE TABLE pilothouse_trace_version AS SELECT '9999' AS version_num")
        with pytest.raises(PilothouseError, match="newer Pilothouse"), opened(place(tmp_path, url)):
            pass
        assert connection.execute("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'").fetchone() == (1,)
