"""A backup holds everything, and a restore is all or nothing."""

import errno
import shutil
import sqlite3
from contextlib import closing

import psycopg
import pytest
from sqlalchemy import text

from pilothouse import KeysOnly, PilothouseError
from pilothouse.core.blob_stores import FolderStore
from pilothouse.core.job_recovery import WITNESS
from pilothouse.core.revisions import CONSOLE
from pilothouse.upkeep.backup.archive import File, Rows, read_archive, write_archive
from pilothouse.upkeep.backup.copies import back_up, check, restore
from pilothouse.upkeep.backup.unfinished import DROPPED_JOBS
from tests.support.backups import TEXT, every_row, files_under, fill_every_table, opened, place
from tests.support.processes import REPOSITORY, clean_environment, run_pilothouse
from tests.support.tenants import SECRET_KEY

slow = pytest.mark.slow
VALUE = "made-up-provider-key-5521"
LATER_REVISION = f"""
from alembic import op
revision = "later"
down_revision = "{CONSOLE.head}"
def upgrade():
    op.execute("ALTER TABLE pilothouse_model_prices RENAME model TO label")
    op.execute("UPDATE pilothouse_model_prices SET label = 'Price of ' || label")
"""
UNFINISHED = {
    "runs": {"status": "awaiting_input", "logs": []},
    "input_requests": {"status": "pending"},
    "pull_requests": {"status": "running"},
    "code_sessions": {"status": "running", "finished_at": None},
    "explorations": {"status": "running"},
    "fixes": {"status": "verifying"},
    "sandboxes": {"status": "ready", "is_released": False},
    "sandbox_browsers": {"status": "running"},
    "browser_grants": {"revoked_at": None},
    "recordings": {"status": "recording"},
    "alert_deliveries": {"status": "pending"},
    "jobs": {"name": "sandboxes.publish"},
    "provider_keys": {"key_hint": "5521"},
}


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    """Of a console whose key is in its data folder."""
    source = place(tmp_path_factory.mktemp("source"), secret_key=None)
    with opened(source) as platform:
        fill_every_table(platform, **UNFINISHED)
        with platform.database.write("default") as session:
            platform.vault.put(session, "provider", VALUE)
        platform.blobs.put("default", "traces/ab/photo", b"a photo")
    back_up(source, path := source.data_dir / "all.backup")
    return path


def key_file(backup):
    return backup.parent / "secret_key"


def forged(backup, path, change):
    """With a checksum that is right."""
    with backup.open("rb") as file:
        header, records = read_archive(file)
        write_archive(path, change(header, list(records)))
    return path


def test_what_was_unfinished_has_failed_and_the_rest_is_there(backup, tmp_path):
    target = place(tmp_path, secret_key=None)
    copied = restore(target, backup, key_file=key_file(backup))
    assert copied.failed == {"run": 1, "publish": 1, "code session": 1, "exploration": 1, "fix": 1, "alert message": 1}
    with opened(target) as platform, platform.database.read("default") as session:
        assert platform.vault.get(session, "provider") == VALUE
        assert platform.blobs.get("default", "traces/ab/photo") == b"a photo"
        rows = every_row(platform)
    for name in ("runs", "pull_requests", "code_sessions", "explorations", "fixes"):
        assert rows[name][0]["status"] == "failed"
        assert "outcome is unknown" in rows[name][0]["error_message"]
    assert rows["runs"][0]["error_code"] == rows["pull_requests"][0]["error_code"] == "unknown_outcome"
    ended = [rows[name][0]["status"] for name in ("input_requests", "sandboxes", "sandbox_browsers", "recordings")]
    assert ended == ["cancelled", "expired", "stopped", "completed"]
    assert rows["sandboxes"][0]["is_released"]
    assert rows["browser_grants"][0]["revoked_at"]
    assert rows["alert_channels"][0]["round_at"] is None  # Or it would wait for a job that was dropped.
    assert ([job["id"] for job in rows["jobs"]], rows["browser_sessions"]) == ([WITNESS], [])
    before = files_under(tmp_path)
    with pytest.raises(PilothouseError, match="already holds a console's data"):
        restore(target, backup)
    assert files_under(tmp_path) == before


def test_a_backup_holds_no_secret_and_is_private(backup):
    with backup.open("rb") as file:
        header, records = read_archive(file)
        held = repr([header, *records])
    assert VALUE not in held
    assert key_file(backup).read_text().strip() not in held
    assert backup.stat().st_mode & 0o777 == 0o600


def test_a_damaged_file_or_a_wrong_key_is_refused_before_anything_is_made(backup, tmp_path):
    whole, given, target = backup.read_bytes(), tmp_path / "given", tmp_path / "target"
    middle = len(whole) // 2
    for data, said in [
        (b"", "not a Pilothouse backup"),
        (whole[:30], "cut short"),
        (whole[:-1], "cut short"),
        (whole + b"\n", "checksum"),
        (whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :], "checksum"),
        (whole.replace(b"format 1", b"format 2", 1), "newer Pilothouse"),
    ]:
        given.write_bytes(data)
        with pytest.raises(PilothouseError, match=said):
            restore(place(target, secret_key=None), given, key_file=key_file(backup))
    for key, file, said in [(SECRET_KEY, None, "is not the key"), (None, None, "needs"), (None, backup, "not hold")]:
        with pytest.raises(PilothouseError, match=f"{said}.*--without-secrets"):
            restore(place(target, secret_key=key), backup, key_file=file)

    def newer(header, records):
        header.revisions.traces = "9999"
        return [header, *records]

    with pytest.raises(PilothouseError, match="newer Pilothouse"):
        restore(place(target), forged(backup, given, newer))
    assert check(place(target, secret_key=None), backup, key_file=key_file(backup)).held["file"] == 1
    assert not target.exists()


def test_a_backup_replaces_nothing_unasked_and_is_never_half_written(backup, tmp_path, monkeypatch):
    source, earlier = place(backup.parent, secret_key=None), tmp_path / "earlier"
    earlier.write_bytes(backup.read_bytes())
    with pytest.raises(PilothouseError, match="--overwrite"):
        back_up(source, earlier)
    with pytest.raises(PilothouseError, match="is no backup"):
        back_up(source, key_file(backup), overwrite=True)
    with pytest.raises(PilothouseError, match="no console at"):
        back_up(place(tmp_path / "mistyped"), tmp_path / "new")

    def unreadable(*_):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(FolderStore, "read", unreadable)
    with pytest.raises(PilothouseError, match=r"No backup was made.*Input/output"):
        back_up(source, earlier, overwrite=True)
    assert files_under(tmp_path) == {earlier: backup.read_bytes()}


def test_each_job_is_known_to_be_safe_or_is_dropped(operator):
    """A new job that acts on the world must not run again in a restored console."""
    kept = {name for name in operator.console.platform.jobs._handlers if not name.startswith(DROPPED_JOBS)}
    safe = {"agents", "audit", "live_scoring", "members", "prices", "recordings", "traces", "upkeep", "vault"}
    assert {name.partition(".")[0] for name in kept} <= safe


@slow
def test_a_hostile_file_writes_nothing(backup, tmp_path, database_url):
    target, own = place(tmp_path / "target", database_url, secret_key=None), "0" * 32
    last_batches = [Rows("host_users", ["id"], [(1,)]), Rows("pilothouse_jobs", ['id"); DROP TABLE x; --'], [(1,)])]
    files = [File(path, b"!") for path in (f"{own}/../../../escaped", str(tmp_path / "escaped"), "../secret_key")]
    for extra in [*last_batches, *files]:

        def add(header, records, extra=extra):
            return [header, extra, *records] if isinstance(extra, Rows) else [header, *records, extra]

        with pytest.raises(PilothouseError, match="damaged"):
            restore(target, forged(backup, tmp_path / "hostile", add), key_file=key_file(backup))
        assert {path.name for path in files_under(tmp_path)} == {"hostile", ".gitignore"}
    if database_url:
        with psycopg.connect(database_url) as connection:
            assert connection.execute("SELECT * FROM pg_tables WHERE schemaname = 'public'").fetchall() == []
    restore(target, backup, key_file=key_file(backup))


@slow
def test_every_table_goes_to_postgres_and_back_and_a_hosts_own_stay(tmp_path, postgres_url):
    url, hosts_file = postgres_url(), tmp_path / "host.db"
    for connection in (psycopg.connect(url), sqlite3.connect(hosts_file)):
        with closing(connection):
            connection.execute("CREATE TABLE pilothouse_notes (tenant_id text)")
            connection.execute("INSERT INTO pilothouse_notes VALUES ('the host''s')")
            connection.commit()
    first, second, third = (
        place(tmp_path / "1"),
        place(tmp_path / "2", url),
        place(tmp_path / "3", f"sqlite:///{hosts_file}"),
    )
    with opened(first) as platform:
        fill_every_table(platform, messages={"tool_result": 0.1 + 0.2})
        expected = every_row(platform)
    with opened(second):  # As importing an app does.
        pass
    for source, target in ((first, second), (second, third)):
        back_up(source, tmp_path / "backup", overwrite=True)
        restore(target, tmp_path / "backup")
        with opened(target) as platform, platform.database.across_tenants() as connection:
            assert connection.scalars(text("SELECT * FROM pilothouse_notes")).all() == ["the host's"]
            rows = every_row(platform)
        withdrawn = {"api_keys", "browser_sessions", "claude_logins", "fixes", "jobs"}
        withdrawn |= {"alert_channels", "alert_notices", "member_links", "member_sessions"}
        assert {name for name in expected if rows[name] != expected[name]} == withdrawn


@slow
def test_a_backup_of_an_earlier_release_is_loaded_and_then_migrated(backup, tmp_path, database_url):
    later = shutil.copytree(REPOSITORY / "src/pilothouse", tmp_path / "later/pilothouse")
    (later / "core/migrations/later.py").write_text(LATER_REVISION)
    env = {"PYTHONPATH": later.parent, "PILOTHOUSE_DATA_DIR": tmp_path, "PILOTHOUSE_DATABASE_URL": database_url or ""}
    env = clean_environment(tmp_path / "home", env | {"PILOTHOUSE_SECRET_KEY": key_file(backup).read_text().strip()})
    restored = run_pilothouse("restore", backup, env=env)
    assert restored.returncode == 0, restored.stderr
    with closing(psycopg.connect(database_url) if database_url else sqlite3.connect(tmp_path / "pilothouse.db")) as sql:
        assert sql.execute("SELECT label FROM pilothouse_model_prices").fetchall() == [(f"Price of {TEXT}",)]


@slow
def test_the_key_may_travel_in_the_file_or_be_lost(backup, tmp_path, new_console):
    back_up(place(backup.parent, secret_key=None), tmp_path / "keyed", with_key=True)
    new_console(auth=KeysOnly(), data_dir=tmp_path / "keyed-target", secret_key=None).close()
    restore(target := place(tmp_path / "keyed-target", secret_key=None), tmp_path / "keyed")
    with opened(target) as platform, platform.database.read("default") as session:
        assert platform.vault.get(session, "provider") == VALUE
    copied = restore(target := place(tmp_path / "keyless"), backup, without_secrets=True)
    assert copied.dropped["provider key"] == 1
    with opened(target) as platform:
        rows = every_row(platform)
    assert [row for table in rows.values() for row in table if any(row[n] for n in row if "sealed" in n)] == []
    assert rows["agents"][0]["name"] == TEXT


@slow
def test_a_blob_store_with_files_is_refused_unless_they_are_to_be_kept(backup, tmp_path):
    with opened(other := place(tmp_path / "other")) as platform:
        platform.blobs.put("default", "traces/cd/newer", b"kept")
    target = place(tmp_path / "target", secret_key=None, blob_url=(other.data_dir / "blobs").as_uri())
    with pytest.raises(PilothouseError, match="--keep-files"):
        restore(target, backup, key_file=key_file(backup))
    restore(target, backup, key_file=key_file(backup), keep_files=True)
    assert sorted(key for key, _ in platform.blobs.under("default")) == ["traces/ab/photo", "traces/cd/newer"]
