"""Each sandbox gets databases of its own, and is kept from any other."""

import json
import os
import socket
import sys

import psycopg
import pytest
from sqlalchemy import make_url

from pilothouse.core.settings import Settings
from pilothouse.sandboxes.backend import BootFailed
from pilothouse.sandboxes.databases.postgres import drop_databases
from pilothouse.sandboxes.local.backend import LocalBackend
from tests.support.guests import SUFFIX, Guest, django_app

PYTHON = sys.executable
ALEMBIC_ENV = """
from alembic import context
from sqlalchemy import engine_from_config
with engine_from_config(context.config.get_section("alembic")).begin() as connection:
    context.configure(connection=connection)
    context.run_migrations()
"""


def reading(default, variable="DATABASE_URL"):
    return {"settings.py": f"import os\nURL = os.environ.get({variable!r}) or {default!r}\n"}


def column(url, query):
    with psycopg.connect(url) as connection:
        return [row[0] for row in connection.execute(query)]


def sandbox_databases(url):
    return column(url, f"SELECT datname FROM pg_database WHERE datname LIKE '%{SUFFIX}' ORDER BY 1")


def tables(url):
    return column(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")


def django_entry(url):
    parts = make_url(url)
    server = {"HOST": parts.host, "PORT": parts.port, "USER": parts.username, "PASSWORD": parts.password}
    return {"ENGINE": "django.db.backends.postgresql", "NAME": parts.database, **server}


def test_each_variable_that_the_app_reads_leads_to_a_database_of_the_sandboxs(tmp_path):
    settings = """
        class Settings(BaseSettings):
            model_config = SettingsConfigDict(env_prefix="shop_")
            database_url: str = Field("sqlite+aiosqlite:///./shop.db")
            vector_db_url: str = "http://localhost:6333"
        QUEUE = os.getenv("QUEUE_DATABASE_URL", f"sqlite:///{HERE}/queue.db")
        OWN = os.environ["REPORTS_DATABASE_URL"]
    """
    guest = Guest(tmp_path, {"config.py": settings}, {"REPORTS_DATABASE_URL": "mysql://me:made-up-pw@db/reports"})
    folder = guest.workspace.databases
    assert {name: value for name, value in guest.provided.variables.items() if name != "PYTHONPATH"} == {
        "SHOP_DATABASE_URL": f"sqlite+aiosqlite:///{folder}/shop.sqlite3",
        "QUEUE_DATABASE_URL": f"sqlite:///{folder}/queue.sqlite3",
    }
    assert [line.split()[:4] for line in guest.provided.log_lines] == [
        ["#", "sandbox", "database:", f"{name}_DATABASE_URL"] for name in ("REPORTS", "QUEUE", "SHOP")
    ]
    assert "made-up-pw" not in str(guest.provided.log_lines) + (folder / "plan.json").read_text()


def test_an_app_that_can_do_without_postgresql_needs_no_server(tmp_path):
    settings = {
        "or": 'URI = os.environ.get("DATABASE_URL", "").replace("postgres://", "postgresql://") or "sqlite:///" + path',
        "if": 'if "DATABASE_URL" in os.environ: D = dj_database_url.config()\nelse: D = "django.db.backends.sqlite3"',
    }
    for name, text in settings.items():
        guest = Guest(tmp_path / name, {"settings.py": text, "requirements.txt": "psycopg2-binary"})
        assert guest.env["DATABASE_URL"] == f"sqlite:///{guest.workspace.databases}/default.sqlite3"


def test_another_kind_of_database_is_refused_by_name(tmp_path):
    cases = {
        "MySQL": reading("mysql+pymysql://root@localhost/shop"),
        "MongoDB": reading("mongodb://localhost/shop", "MONGO_URI"),
        "mssql": reading("") | {".env.example": "# Ours\r\nexport DATABASE_URL='mssql+pyodbc://localhost/shop'\r\n"},
    }
    for label, files in cases.items():
        with pytest.raises(BootFailed, match=rf"This app uses {label}, .* Set (DATABASE_URL|MONGO_URI) under env"):
            Guest(tmp_path / label, files)


def test_postgresql_databases_are_made_beside_the_apps_and_only_they_are_dropped(tmp_path, postgres_url):
    real = postgres_url()
    url = make_url(real)
    replica = f"REPLICA = os.getenv('REPLICA_DATABASE_URL', {real!r})\n"
    guest = Guest(tmp_path / "url", {"settings.py": reading(real)["settings.py"] + replica})
    assert guest.env["DATABASE_URL"] == guest.env["REPLICA_DATABASE_URL"] == real + SUFFIX
    server = {"PGHOST": url.host, "PGPORT": str(url.port), "PGUSER": url.username, "PGPASSWORD": url.password}
    moved = Guest(tmp_path / "moved", reading("postgresql+psycopg://app:app@db/Moved-Shop"), server)
    assert moved.env["DATABASE_URL"] == f"postgresql+psycopg://pilothouse@127.0.0.1:{url.port}/moved_shop{SUFFIX}"
    dotenv = (
        "".join(f"POSTGRES_{name[2:]}={value}\n" for name, value in server.items())
        + "A=pa\nPOSTGRES_DB=${A}${HOME:-rts}"
    )
    parts = Guest(tmp_path / "parts", {"config.py": "class S(BaseSettings):\n  POSTGRES_DB: str", ".env": dotenv})
    assert parts.env["POSTGRES_DB"] == f"parts{SUFFIX}"
    assert sandbox_databases(real) == [name + SUFFIX for name in ("moved_shop", "parts", url.database)]

    record = next(guest.workspace.databases.glob("*.postgres.json"))
    record.with_name(f"{url.database}.postgres.json").write_text(record.read_text())
    with psycopg.connect(real + SUFFIX):  # A connection that is still open does not keep it.
        for each in (guest, moved, parts):
            drop_databases(each.workspace)
        assert sandbox_databases(real) == []
    with pytest.raises(BootFailed, match=r"could not be created: .*password.* set PGHOST"):
        Guest(tmp_path / "refused", reading(real.replace(url.password, "wrong")))


def test_an_engine_on_another_database_is_stopped_at_the_line_to_change(tmp_path):
    real = tmp_path / "real.db"
    files = {
        "config.py": f"DEBUG = True\nURL = 'sqlite:///{real}'\n",
        "db.py": "import config, sqlalchemy\nsqlalchemy.create_engine(config.URL, echo=True).connect()\n",
    }
    said = Guest(tmp_path, files).run(f"{PYTHON} db.py", fails=True).stderr
    assert said.endswith("Change config.py:2 to take the URL from the variable DATABASE_URL.\n")
    assert not real.exists()


def test_the_apps_own_sitecustomize_runs_beside_the_guard(tmp_path):
    guest = Guest(tmp_path, {"lib/sitecustomize.py": "WHOSE = 'own'\nprint('ran')"}, {"PYTHONPATH": "lib"})
    show = "import sys, sitecustomize; print(sitecustomize.WHOSE, 'pilothouse_sandbox.hooks' in sys.modules)"
    done = guest.run(f'{PYTHON} -c "{show}"')
    assert (done.stdout, done.stderr) == ("ran\nown True\n", "")


@pytest.mark.slow
def test_alembic_leaves_a_hard_coded_database_untouched_unless_env_chooses_it(tmp_path, postgres_url):
    real = postgres_url()
    written = real.replace("postgresql:", "postgresql+psycopg:")
    files = {
        "alembic.ini": f"[alembic]\nscript_location = migrations\nsqlalchemy.url = {written}\n",
        "migrations/env.py": ALEMBIC_ENV,
        "migrations/versions/one.py": "revision, down_revision = 'one', None\ndef upgrade(): pass\n",
    }
    assert "Change alembic.ini:3" in Guest(tmp_path / "a", files).run("pilothouse sandbox migrate", fails=True).stderr
    assert tables(real) == []
    chosen = Guest(tmp_path / "b", files, {"DATABASE_URL": real})
    chosen.run("pilothouse sandbox migrate")
    drop_databases(chosen.workspace)
    assert tables(real) == ["alembic_version"]


@pytest.mark.slow
def test_django_boots_on_settings_that_replace_every_database(tmp_path, postgres_url):
    real, real_file = postgres_url(), tmp_path / "real.sqlite3"
    databases = {
        "replica": django_entry(real) | {"HOST": "localhost"},
        "default": django_entry(real),
        "archive": {"ENGINE": "django.db.backends.sqlite3", "NAME": str(real_file)},
    }
    guest = Guest(tmp_path / "a", django_app(databases, "backend/"))
    try:
        guest.run("pilothouse sandbox migrate")
        assert (tables(real), real_file.exists()) == ([], False)
        assert "auth_user" in tables(real + SUFFIX)
        assert (guest.workspace.databases / "archive.sqlite3").stat().st_size
        show = "from django.conf import settings as s; import json; print(json.dumps(s.DATABASES))"
        replaced = json.loads(guest.run(f"cd backend && {PYTHON} -c '{show}'").stdout)
        assert replaced["replica"] == replaced["default"]
        own_way = f"{PYTHON} backend/manage.py migrate --settings site_config.settings.local"
        assert "Change backend/site_config/settings/local.py:2" in guest.run(own_way, fails=True).stderr
    finally:
        drop_databases(guest.workspace)
    assert (tables(real), sandbox_databases(real)) == ([], [])

    mysql = django_app({"default": {"ENGINE": "django.db.backends.mysql", "NAME": "shop"}})
    assert "This app uses MySQL" in Guest(tmp_path / "b", mysql).run("pilothouse sandbox migrate", fails=True).stderr
    Guest(tmp_path / "c", mysql, {"DATABASE_URL": real}).run("pilothouse sandbox migrate")
    assert "auth_user" in tables(real)


def test_the_reaper_drops_a_database_whose_server_was_away_and_gives_up_in_the_end(tmp_path, postgres_url, caplog):
    real = postgres_url()
    guest = Guest(tmp_path, reading(real))
    backend = LocalBackend(Settings(data_dir=tmp_path / "data", local_sandbox_root=tmp_path))
    [record] = guest.workspace.databases.glob("*.postgres.json")
    reachable = record.read_text()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        away = json.dumps(json.loads(reachable) | {"port": str(closed.getsockname()[1])})
        record.write_text(away)
        assert backend.terminate(guest.workspace.sandbox_id)
        backend.cleanup_expired()
        [leftover] = tmp_path.glob(".undropped/*")
        assert len(sandbox_databases(real)) == 1

        leftover.write_text(reachable)
        os.utime(leftover, (0, 0))
        backend.cleanup_expired()
        assert (sandbox_databases(real), leftover.exists()) == ([], False)

        (old := leftover.with_suffix(".1")).write_text(away)
        os.utime(old, (0, 0))
        backend.cleanup_expired()
    assert (old.exists(), "could not be dropped in 7 days" in caplog.text) == (False, True)
