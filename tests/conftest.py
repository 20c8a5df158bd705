import os
import re
import shutil
from contextlib import ExitStack, closing

import pytest
from hypothesis import settings
from platformdirs import user_cache_path
from sqlalchemy import URL

from pilothouse import LocalOnly, Pilothouse
from pilothouse.core.database import Database
from tests.support.apps import borrowing_packages
from tests.support.github import GitHubServer
from tests.support.hosting import asgi_client
from tests.support.model_server import ModelServer
from tests.support.postgres import Postgres
from tests.support.processes import Server
from tests.support.sandboxes import stop_all
from tests.support.tenants import SECRET_KEY, SharedConsole

OPERATOR_TOKEN = "made-up-operator-token-for-tests"
DATABASES = ["sqlite", "postgres"]
PROVIDER_VARIABLE = re.compile(
    r"PILOTHOUSE_(?!BROWSER_PATH)|OTEL_|OPENAI_|ANTHROPIC_|OPENROUTER_|OLLAMA_|GITHUB_(APP|CLIENT)_|CLAUDE|CODEX_|.*_API_KEY$"
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _no_real_settings(tmp_path_factory):
    """Consoles made inside the tests' own process see neither the developer's settings nor their data."""
    with pytest.MonkeyPatch.context() as patch:
        for name in filter(PROVIDER_VARIABLE.match, list(os.environ)):
            patch.delenv(name)
        # Sandboxes inherit the home. Only the cache of packages is kept.
        patch.setenv("UV_CACHE_DIR", os.environ.get("UV_CACHE_DIR") or str(user_cache_path("uv")))
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("user-data")))
        yield


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.stop()


@pytest.fixture(scope="session")
def postgres_url(postgres):
    """Call it for the URL of a new, empty database."""
    return postgres.new_database


@pytest.fixture(params=DATABASES)
def database_url(request):
    """A new, empty database of each kind. SQLite's is None, which means the data folder."""
    return request.getfixturevalue("postgres_url")() if request.param == "postgres" else None


@pytest.fixture(scope="session")
def sqlite_console(tmp_path_factory):
    console = SharedConsole(tmp_path_factory.mktemp("sqlite"))
    yield console
    console.stop()


@pytest.fixture(scope="session")
def postgres_console(tmp_path_factory, postgres_url):
    console = SharedConsole(tmp_path_factory.mktemp("postgres"), postgres_url())
    yield console
    console.stop()


@pytest.fixture
def new_tenant(request):
    """Call it for a client of a new tenant on the session's console."""

    def make(database="sqlite"):
        client = request.getfixturevalue(f"{database}_console").new_tenant()
        client.database = database
        clients.callback(client.close)
        return client

    with ExitStack() as clients:
        yield make


@pytest.fixture
def api(new_tenant):
    return new_tenant()


@pytest.fixture(params=DATABASES)
def any_api(request, new_tenant):
    return new_tenant(request.param)


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="session")
def github_server(tmp_path_factory):
    with GitHubServer(tmp_path_factory.mktemp("github")) as server:
        yield server


@pytest.fixture
def github(github_server):
    """It is empty for each test, and keeps its address, so that tests can share a console set up for it."""
    github_server.reset()
    return github_server


@pytest.fixture
def serve(tmp_path_factory):
    """Call it with the flags of `pilothouse serve`, for a test that needs a server of its own."""
    with ExitStack() as servers:

        def start(*flags, env=None, command="serve", wait=True):
            server = Server(tmp_path_factory.mktemp("serve"), *flags, env=env, command=command).launch()
            servers.callback(server.kill)
            return server.wait_until_ready() if wait else server

        yield start


@pytest.fixture(scope="session")
def _migrated_file(tmp_path_factory):
    """Copying it is much quicker than migrating, which the servers that tests start still do."""
    path = tmp_path_factory.mktemp("migrated") / "pilothouse.db"
    with closing(Database(URL.create("sqlite", database=str(path)))) as database:
        database.migrate()
    return path


@pytest.fixture
def new_console(tmp_path_factory, _migrated_file):
    """Call it as you would `Pilothouse`, for a console in the tests' own process."""
    with ExitStack() as consoles:

        def make(**options):
            defaults = {"data_dir": tmp_path_factory.mktemp("console"), "secret_key": SECRET_KEY}
            shutil.copy(_migrated_file, defaults["data_dir"])
            console = Pilothouse(**defaults | options)
            consoles.callback(console.close)
            return console

        yield make


@pytest.fixture
def hosted(new_console):
    """Call it as you would `Pilothouse`, for a keyless HTTP client of that console, which is its `console`."""
    with ExitStack() as servers:

        def start(**options):
            console = new_console(**options)
            client = servers.enter_context(asgi_client(console))
            client.console = console
            return client

        yield start


@pytest.fixture
def operating(hosted):
    """As `hosted`, for the operator of a local console. Its sandboxes are stopped afterwards."""
    with ExitStack() as sandboxes:

        def start(**options):
            client = hosted(**{"auth": LocalOnly(), "operator_token": OPERATOR_TOKEN} | options)
            client.headers["Authorization"] = f"Bearer {OPERATOR_TOKEN}"
            sandboxes.callback(stop_all, client)
            return client

        yield start


@pytest.fixture(scope="session")
def _operators_console(tmp_path_factory):
    folder = tmp_path_factory.mktemp("operator")
    console = Pilothouse(auth=LocalOnly(), data_dir=folder, secret_key=SECRET_KEY, operator_token=OPERATOR_TOKEN)
    with closing(console), asgi_client(console) as client:
        client.console, client.headers["Authorization"] = console, f"Bearer {OPERATOR_TOKEN}"
        yield client


@pytest.fixture
def operator(_operators_console):
    """The operator of a local console that the session's tests share, as `api` may not reach the machine."""
    yield _operators_console
    stop_all(_operators_console)


@pytest.fixture(scope="module")
def no_install(tmp_path_factory):
    """For the rest of the module, a sandbox's install takes the tests' own packages and downloads nothing."""
    with borrowing_packages(tmp_path_factory.mktemp("programs")):
        yield
