import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import create_engine, inspect, text

from pilothouse import KeysOnly, PilothouseError
from pilothouse.app.api import Api
from pilothouse.core.database import Base
from pilothouse.core.migrate import Schema

REVISION = """
from alembic import op
revision = "{number}"
down_revision = {before!r}
def upgrade():
    op.execute("CREATE TABLE made_by_{number} (id integer)")
    {then}
"""


@pytest.fixture
def reopen(new_console, database_url, tmp_path):
    return lambda: new_console(auth=KeysOnly(), database_url=database_url, data_dir=tmp_path).platform.database


def differences_from_the_models(database):
    def is_ours(name, kind, _):
        return kind != "table" or name in Base.metadata.tables

    Api().routers.add_all()  # Some models are imported only by routes.
    with database.across_tenants() as connection:
        return compare_metadata(MigrationContext.configure(connection, opts={"include_name": is_ours}), Base.metadata)


def test_the_migrations_make_what_the_models_describe(any_api):
    assert differences_from_the_models(any_api.platform.database) == []


def test_a_rerun_completes_a_partial_migration_and_keeps_its_rows(reopen):
    with reopen().across_tenants(write=True) as connection:
        connection.execute(text("INSERT INTO pilothouse_template_uses VALUES ('default', 'kept', 1)"))
        connection.execute(text("DROP TABLE pilothouse_secrets"))
        connection.execute(text("DROP INDEX ix_pilothouse_conversations_failed"))
        connection.execute(text("DELETE FROM pilothouse_version"))
    database = reopen()
    assert differences_from_the_models(database) == []
    with database.across_tenants() as connection:
        assert connection.scalars(text("SELECT slug FROM pilothouse_template_uses")).all() == ["kept"]


def test_a_newer_database_is_refused(reopen):
    with reopen().across_tenants(write=True) as connection:
        connection.execute(text("UPDATE pilothouse_version SET version_num = 'from-the-future'"))
    with pytest.raises(PilothouseError, match="newer Pilothouse"):
        reopen()


def test_a_revision_that_fails_leaves_nothing_behind(database_url, tmp_path):
    url = database_url.replace("://", "+psycopg://") if database_url else f"sqlite:///{tmp_path}/own.db"
    engine = create_engine(url)
    (tmp_path / "1.py").write_text(REVISION.format(number=1, before=None, then="pass"))
    Schema(tmp_path, "version").migrate(engine)
    (tmp_path / "2.py").write_text(REVISION.format(number=2, before="1", then="raise OSError('power cut')"))
    with pytest.raises(OSError, match="power cut"):
        Schema(tmp_path, "version").migrate(engine)
    assert sorted(inspect(engine).get_table_names()) == ["made_by_1", "version"]
    (tmp_path / "2.py").write_text(REVISION.format(number=2, before="1", then="pass"))
    Schema(tmp_path, "version").migrate(engine)
    assert sorted(inspect(engine).get_table_names()) == ["made_by_1", "made_by_2", "version"]
    engine.dispose()


@pytest.mark.slow
def test_servers_that_start_at_once_all_come_up(serve, database_url, tmp_path):
    env = {"PILOTHOUSE_DATA_DIR": tmp_path / "data"}
    if database_url:
        env |= {"PILOTHOUSE_DATABASE_URL": database_url, "PILOTHOUSE_SECRET_KEY": "made-up-4242"}
    servers = [server.wait_until_ready() for server in [serve(env=env, wait=False) for _ in range(3)]]
    key = servers[0].run("keys", "create", "--name", "shared").stdout.strip()
    for server in servers:
        with server.client(key) as http:
            assert http.get("/api/traces").status_code == 200
        assert "Traceback" not in server.output
