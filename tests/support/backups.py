"""Consoles to back up, places to restore them to, and a row for every table."""

from contextlib import closing, contextmanager
from datetime import UTC, date, datetime

from sqlalchemy import JSON, Boolean, Date, Float, Integer, LargeBinary, insert, select

from pilothouse.access.hooks import Hooks, KeysOnly
from pilothouse.access.platform import open_platform
from pilothouse.core.database import Base, Instant
from pilothouse.core.settings import Settings
from tests.support.tenants import SECRET_KEY

SAMPLES = {
    JSON: [{"said": 'A "tab"\t, a nul \0 and 名前 🙂', "n": 1.1}],
    Boolean: True,
    Instant: datetime(2031, 3, 30, 1, 2, 3, 456789, UTC),
    Date: date(2031, 3, 30),
    Integer: 1,
    Float: 0.1 + 0.2,
    LargeBinary: bytes(range(256)),
}
TEXT = "x\\N\t\n名"


def place(folder, database_url=None, **more):
    return Settings(**{"data_dir": folder, "database_url": database_url, "secret_key": SECRET_KEY} | more)


@contextmanager
def opened(settings):
    with closing(open_platform(settings, Hooks(auth=KeysOnly()))) as platform:
        yield platform


def fill_every_table(platform, **values):
    """One row each. All text is the same, so that references hold. `values` are by table, less its prefix."""
    with platform.database.across_tenants(write=True) as connection:
        for table in Base.metadata.sorted_tables:
            row = {c.name: next((v for k, v in SAMPLES.items() if isinstance(c.type, k)), TEXT) for c in table.c}
            row |= {name: platform.vault.seal(name.encode(), b"") for name in row if name.startswith("sealed")}
            if table.name != "pilothouse_vault_keys":
                connection.execute(insert(table), row | values.get(table.name.removeprefix("pilothouse_"), {}))


def every_row(platform):
    """By table, less its prefix. The commands' own entries in the audit log are left out."""
    with platform.database.across_tenants() as connection:
        rows = {
            name.removeprefix("pilothouse_"): [dict(row) for row in connection.execute(select(table)).mappings()]
            for name, table in Base.metadata.tables.items()
        }
    return rows | {"audit_events": [row for row in rows["audit_events"] if row["door"] != "cli"]}


def files_under(folder):
    """SQLite's index of its log is no data, and a reader writes to it."""
    return {p: p.read_bytes() for p in folder.rglob("*") if p.is_file() and not p.name.endswith("-shm")}
